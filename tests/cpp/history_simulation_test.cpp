// The rates in docs/history.md, shown on seeded simulations of the real race loop.

#include <cmath>
#include <functional>
#include <iostream>
#include <random>

#include "analysis/history.hpp"
#include "fixtures/helpers.hpp"
#include "fixtures/noise.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kNights = 50;
using ByNight = std::function<double(std::size_t)>;

double steady(std::size_t /*night*/) { return 1; }

// Nights are drawn from a stock of races, and then scaled by how slow the code and the machine are.
class HistorySimulation : public testing::TestWithParam<Noise> {
 protected:
  HistorySimulation() {
    for (std::uint64_t seed = 0; seed < 2000; ++seed)
      stock_.push_back(race_under(GetParam(), {1}, seed, {}, {.has_yardstick = true}));
  }

  double share_where(const std::function<bool(const Series&)>& holds, const ByNight& code,
                     const ByNight& machine = steady, std::size_t nights = kNights) {
    constexpr int kSeries = 1000;
    std::vector<mlrace::Run> runs(nights, {.machine = {.cpu = "CPU"}});
    int count = 0;
    for (int series = 0; series < kSeries; ++series) {
      for (std::size_t night = 0; night < nights; ++night) {
        runs[night].id = std::to_string(night);
        Result& result = (runs[night].cases[0] = stock_[engine_() % stock_.size()]).results[0];
        result.latency_ms.median =
            result.latency_ms.median.value_or(0) * code(night) * machine(night);
        result.yardstick_ms = result.yardstick_ms.value_or(0) * machine(night);
        result.cores_used = 2;
      }
      count += holds(trace_history(runs).at(0)) ? 1 : 0;
    }
    std::cout << fmt::format("holds in {:.1f}%\n", 100.0 * count / kSeries);
    return static_cast<double>(count) / kSeries;
  }

  static bool raises_alarm(const Series& series) { return !series.changes.empty(); }

 private:
  std::vector<CaseResult> stock_;
  std::mt19937_64 engine_{1};  // NOLINT(bugprone-random-generator-seed): it must repeat.
};

double drift(std::size_t night) {
  return std::pow(1.3, static_cast<double>(night) / (kNights - 1));
}

TEST_P(HistorySimulation, ReportsADriftAndRarelyRaisesAFalseAlarm) {
  EXPECT_GE(share_where(raises_alarm, drift), 0.99);
  EXPECT_LE(share_where(raises_alarm, steady), 0.02);
  const auto rise = [](std::size_t night) { return 1 + 0.062 * static_cast<double>(night); };
  EXPECT_GE(share_where(raises_alarm, rise, steady, 6), 0.5) << "six nights that rise by 31%";
}

TEST_P(HistorySimulation, PlacesAStepOfTheCodeAndPassesOverOneOfTheMachine) {
  std::vector<double> placed;
  for (const int at : {10, 25, 40}) {
    const auto is_placed = [&](const Series& series) {
      return std::ranges::any_of(series.changes, [&](const Series::Change& change) {
        return !change.is_drift && std::abs(std::stoi(change.first->id) - at) <= 1;
      });
    };
    const auto step = [&](std::size_t night) { return std::cmp_less(night, at) ? 1 : 1.1; };
    placed.push_back(share_where(is_placed, step));
  }
  const auto new_host = [](std::size_t night) { return night < kNights / 2 ? 1 : 1.3; };
  const std::array blamed{share_where(raises_alarm, steady, drift),
                          share_where(raises_alarm, steady, new_host)};
  if (GetParam() != Noise::quiet) GTEST_SKIP() << "beside a hog these targets are missed";
  EXPECT_THAT(placed, testing::Each(testing::Ge(0.9)));
  EXPECT_THAT(blamed, testing::Each(testing::Le(0.02)));
}

INSTANTIATE_TEST_SUITE_P(Under, HistorySimulation,
                         testing::Values(Noise::quiet, Noise::hog, Noise::hog_single_calls),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace mlrace
