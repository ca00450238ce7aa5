#include <cmath>
#include <numeric>
#include <random>

#include "fixtures/helpers.hpp"
#include "stats/confidence.hpp"
#include "stats/pairing.hpp"
#include "stats/settling.hpp"

namespace mlrace::stats {
namespace {

std::vector<double> one_to(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

std::pair<double, double> ends(const std::optional<Interval>& interval) {
  return interval ? std::pair(interval->low, interval->high) : std::pair(0.0, 0.0);
}

TEST(Describe, MedianIntervalFollowsTheBinomialTable) {
  EXPECT_FALSE(median_interval(one_to(5)));
  EXPECT_EQ(ends(median_interval(one_to(6))), std::pair(1.0, 6.0));
  EXPECT_EQ(ends(median_interval(one_to(20))), std::pair(6.0, 15.0));
  EXPECT_EQ(ends(median_interval(one_to(100))), std::pair(40.0, 61.0));
}

TEST(Describe, PercentileNeedsFiveValuesBeyondIt) {
  EXPECT_FALSE(supported_quantile(one_to(99), 0.95));
  EXPECT_DOUBLE_EQ(supported_quantile(one_to(101), 0.95).value_or(0), 96);
  EXPECT_FALSE(supported_quantile(one_to(499), 0.99));
}

TEST(Describe, WelchIntervalUsesStudentsT) {
  // Each mean has a relative variance of 0.01 / 3, and t(0.975, 4) is 2.7764.
  const auto [low, high] = ends(
      log_mean_ratio_interval(std::vector<double>{18, 20, 22}, std::vector<double>{9, 10, 11}));
  EXPECT_NEAR((low + high) / 2, std::log(2), 1e-12);
  EXPECT_NEAR((high - low) / 2, 2.7764 * std::sqrt(0.02 / 3), 1e-4);
}

TEST(Describe, TrendMustBeBothSteadyAndLarge) {
  EXPECT_TRUE(trends(one_to(12)));
  EXPECT_FALSE(trends(std::vector<double>{100, 101, 102, 103, 104, 105, 106, 107, 108}));
  EXPECT_FALSE(trends(std::vector<double>{5, 9, 4, 8, 6, 9, 5, 7, 9}));
}

// Exactly, over all sequences of coin flips: the chance that the interval ever lies above the
// truth.
TEST(SignSequence, ErrorRateHoldsWhenLookedAtAfterEveryValue) {
  const SignSequence signs(0.025);
  std::vector<double> chance_by_values_below{1};
  double ever_wrong = 0;
  for (std::size_t count = 1; count <= 2000; ++count) {
    std::vector<double> next(count + 1);
    for (std::size_t below = 0; below < count; ++below) {
      next[below] += chance_by_values_below[below] / 2;
      next[below + 1] += chance_by_values_below[below] / 2;
    }
    const auto rank = static_cast<std::size_t>(ends(signs.interval(one_to(count))).first);
    for (std::size_t below = 0; below < rank; ++below) ever_wrong += std::exchange(next[below], 0);
    chance_by_values_below = next;
  }
  EXPECT_LE(ever_wrong, 0.025);
  EXPECT_GE(ever_wrong, 0.012) << "the rule wastes most of its error rate";
}

TEST(TSequence, ErrorRateHoldsWhenLookedAtAfterEveryValue) {
  constexpr int kSeries = 10'000;
  const TSequence sizes(0.025);
  int ever_wrong = 0;
  for (int series = 0; series < kSeries; ++series) {
    std::mt19937_64 engine(static_cast<std::uint64_t>(series));
    std::normal_distribution normal;
    Moments moments;
    while (moments.count() < 60 && ends(sizes.interval(moments)).first <= 0)
      moments.add(normal(engine));
    ever_wrong += moments.count() < 60 ? 1 : 0;
  }
  EXPECT_LE(ever_wrong, 0.025 * kSeries);
  EXPECT_GE(ever_wrong, 0.008 * kSeries) << "the rule wastes most of its error rate";
}

TEST(Describe, FewTimesGetStudentsInterval) {
  // The logs have a deviation of log(2), and t(0.975, 2) is 4.3027.
  const auto [low, high] = ends(geometric_mean_interval(std::vector<double>{1, 2, 4}));
  EXPECT_NEAR(high, 2 * std::pow(2, 4.3027 / std::sqrt(3)), 1e-3);
  EXPECT_NEAR(low * high, 4, 1e-9);
  EXPECT_FALSE(geometric_mean_interval(one_to(2)));
}

double width_after(const std::vector<double>& offsets) {
  Pairing pairing;
  for (std::size_t round = 0; round < 60; ++round) {
    const std::size_t launch = round % offsets.size();
    pairing.add(static_cast<int>(launch), offsets[launch]);
  }
  const auto [low, high] = ends(pairing.gap(Confidence(0.025)).interval);
  return high - low;
}

TEST(Pairing, IntervalAllowsForLaunchesEvenWithoutNoise) {
  EXPECT_NEAR(width_after({0}), 2 * 1.96 * std::sqrt(2) * 0.01, 1e-4);
  EXPECT_NEAR(width_after({0, 0, 0, 0}), width_after({0}) / 2, 1e-9);
}

TEST(Pairing, LaunchThatDisagreesWidensTheInterval) {
  EXPECT_GT(width_after({0, 0, 0, 0, 0, 0.2}), 4 * width_after({0, 0, 0, 0, 0, 0}));
}

TEST(Settling, WaitsUntilTimesStopFalling) {
  EXPECT_FALSE(has_settled(std::vector<double>{1, 1}));
  EXPECT_FALSE(has_settled(std::vector<double>{2, 1, 0.5}));
  EXPECT_TRUE(has_settled(std::vector<double>{2, 1, 0.5, 0.51}));
  EXPECT_FALSE(has_settled(std::vector<double>{2, 0.01, 0.01, 0.01})) << "short steps take more";
}

}  // namespace
}  // namespace mlrace::stats
