// The gates' error rates in docs/gate.md, shown on seeded simulations of the real race loop.

#include <cmath>
#include <iostream>
#include <numbers>
#include <random>

#include "analysis/comparison.hpp"
#include "fixtures/helpers.hpp"
#include "fixtures/noise.hpp"

namespace mlrace {
namespace {

/// For each case, its contenders' true slowness.
using Cases = std::vector<std::vector<double>>;

struct Trial {
  Noise noise = Noise::quiet;
  Gate gate{.slower = 0.05};
  bool adds_drift = false;
  bool has_yardstick = false;
  int runs = 1000;

  // Under the default rules and budget.
  Run run(const Cases& cases, std::mt19937_64& engine) const {
    // Of one run, and of a case within it: between two runs that is 9% and 3%.
    const auto drift = [&](double deviation) {
      return adds_drift ? std::lognormal_distribution(0.0, deviation / std::numbers::sqrt2)(engine)
                        : 1;
    };
    Run run{.plan = {.rules = {.gate = gate}}};
    const double machine = drift(0.09);
    for (std::vector<double> slowness : cases) {
      const double stretch = drift(0.03);  // The yardstick does not feel this.
      for (double& factor : slowness) factor *= stretch;
      const std::size_t position = run.cases.size();
      run.cases[position] =
          race_under(noise, slowness, engine(), {.rules = run.plan.rules, .cases = cases.size()},
                     {.slowness = machine, .has_yardstick = has_yardstick});
      run.cases[position].spec.batch = static_cast<int>(position) + 1;
      run.plan.cases.push_back(run.cases[position].spec);
    }
    return run;
  }

  // Against the baseline if there is one, and otherwise against an earlier run.
  [[nodiscard]] double share_tripped(const Cases& cases) const {
    int tripped = 0;
    for (int seed = 0; seed < runs; ++seed) {
      std::mt19937_64 engine(static_cast<std::uint64_t>(seed));
      const Run later = run(cases, engine);
      auto comparison = compare_with_baseline(later);
      if (!comparison)
        comparison = compare_runs(run(Cases(cases.size(), {1}), engine), later, gate);
      tripped += comparison->trips() ? 1 : 0;
    }
    std::cout << fmt::format("trips in {:.1f}%\n", 100.0 * tripped / runs);
    return static_cast<double>(tripped) / runs;
  }
};

std::string name_of_noise(const testing::TestParamInfo<Noise>& test) {
  return std::string(name_of(test.param));
}

class PairedGateSimulation : public testing::TestWithParam<Noise> {};

TEST_P(PairedGateSimulation, TripsOnTenPercentAndRarelyOnIdenticalCode) {
  Trial trial{GetParam(), {"a", 0.05}};
  EXPECT_GE(trial.share_tripped({{1, 1.1}}), 0.9);
  EXPECT_LE(trial.share_tripped({{1, 1}}), 0.02);
  trial.runs = 200;
  EXPECT_LE(trial.share_tripped(Cases(6, {1, 1})), 0.02);
}

INSTANTIATE_TEST_SUITE_P(Under, PairedGateSimulation, testing::ValuesIn(kNoises), name_of_noise);

class UnpairedGateSimulation : public testing::TestWithParam<Noise> {};

TEST_P(UnpairedGateSimulation, TripsOnFortyPercentAndRarelyOnIdenticalCode) {
  for (const bool has_yardstick : {false, true}) {
    const Trial trial{.noise = GetParam(), .adds_drift = true, .has_yardstick = has_yardstick};
    EXPECT_GE(trial.share_tripped({{1.4}}), 0.9);
    EXPECT_LE(trial.share_tripped({{1}}), 0.02);
    EXPECT_LE(trial.share_tripped(Cases(6, {1})), 0.02);
  }
}

// The other kinds of noise have drift of their own, and more than the gate allows for by default.
INSTANTIATE_TEST_SUITE_P(Under, UnpairedGateSimulation,
                         testing::Values(Noise::shuffled, Noise::heavy_tails), name_of_noise);

class DriftingGateSimulation : public testing::TestWithParam<Noise> {};

TEST_P(DriftingGateSimulation, YardstickKeepsItFromTrippingOnIdenticalCode) {
  const Trial trial{.noise = GetParam(), .has_yardstick = true};
  EXPECT_LE(trial.share_tripped({{1}}), 0.02);
  EXPECT_GE(trial.share_tripped({{1.4}}), 0.5) << "it must not buy that by never tripping";
}

INSTANTIATE_TEST_SUITE_P(Under, DriftingGateSimulation, testing::ValuesIn(kNoises), name_of_noise);

TEST(RecordedDriftSimulation, NeedsAWiderAllowanceWithoutAYardstick) {
  Trial trial{Noise::quiet};
  // The documented miss, from both sides: a gate that always or never trips must not pass here.
  EXPECT_NEAR(trial.share_tripped({{1}}), 0.123, 0.02);
  EXPECT_NEAR(trial.share_tripped({{1.4}}), 0.834, 0.02);
  trial.gate.drift = 0.25;
  EXPECT_LE(trial.share_tripped({{1}}), 0.02);
  EXPECT_GE(trial.share_tripped({{2.5}}), 0.9);
}

}  // namespace
}  // namespace mlrace
