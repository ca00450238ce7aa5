#include "stats/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace mlrace::stats {
namespace {

void insert_sorted(std::vector<double>& sorted, double value) {
  sorted.insert(std::ranges::upper_bound(sorted, value), value);
}

// The standard deviation that a normal distribution with this interquartile range would have.
double robust_deviation(std::span<const double> sorted) {
  constexpr double kNormalInterquartileRange = 1.349;
  return (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / kNormalInterquartileRange;
}

}  // namespace

Gap Gap::reversed() const {
  if (!interval) return {-value, std::nullopt};
  return {-value, Interval{-interval->high, -interval->low}};
}

Gap Gap::then(const Gap& next) const {
  const double sum = value + next.value;
  if (!interval || !next.interval) return {sum, std::nullopt};
  return {sum,
          Interval{sum - std::hypot(value - interval->low, next.value - next.interval->low),
                   sum + std::hypot(interval->high - value, next.interval->high - next.value)}};
}

Gap pool(std::span<const Gap> gaps, double shared_margin) {
  Gap sum{0, Interval{}};
  for (const Gap& gap : gaps) sum = sum.then(gap);
  const auto count = static_cast<double>(gaps.size());
  Gap mean{sum.value / count};
  if (sum.interval) mean.interval = {sum.interval->low / count, sum.interval->high / count};
  return mean.then({0, Interval{-shared_margin, shared_margin}});
}

void Pairing::add(int launch, double log_ratio) {
  insert_sorted(sorted_, log_ratio);
  insert_sorted(sorted_by_launch_[launch], log_ratio);
  moments_.add(log_ratio);
  latest_ = log_ratio;
}

bool Pairing::is_close() const {
  constexpr double kCloseGap = 0.10;
  return std::abs(median()) < std::log1p(kCloseGap);
}

Gap Pairing::gap(const Confidence& confidence) const {
  const Gap noise{median(), confidence.interval(sorted_, moments_)};
  const double margin = launch_margin(confidence);
  return noise.then({0, Interval{-margin, margin}});
}

double Pairing::launch_margin(const Confidence& confidence) const {
  return confidence.z() * launch_error();
}

double Pairing::rounds_to_narrow(double margin, const Confidence& confidence) const {
  constexpr double kUsualNoise = 0.1;
  constexpr double kLeastRounds = 5;
  // How much wider than a normal interval the sequences are, once they have some tens of values.
  constexpr double kWidening = 1.6;
  const auto rounds = static_cast<double>(sorted_.size());
  const double noise = rounds < 3 ? kUsualNoise : robust_deviation(sorted_);
  double total = kLeastRounds + std::pow(kWidening * confidence.z() * noise / margin, 2);
  if (const auto now = confidence.interval(sorted_, moments_); now && rounds >= 2 * kLeastRounds) {
    total = rounds * std::pow((now->high - now->low) / 2 / margin, 2);
  }
  return std::max(0.0, total - rounds);
}

std::vector<double> Pairing::launch_medians(int rounds) const {
  std::vector<double> medians;
  for (const auto& [launch, sorted] : sorted_by_launch_) {
    if (std::ssize(sorted) >= rounds) medians.push_back(quantile(sorted, 0.5));
  }
  return medians;
}

bool Pairing::needs_launches(const Confidence& confidence) const {
  const auto noise = confidence.interval(sorted_, moments_);
  constexpr double kShareOfNoise = 2.0 / 3;
  return noise && launch_margin(confidence) > kShareOfNoise * (noise->high - noise->low) / 2;
}

// The standard error that launches leave in the pooled median, each by its share of the rounds.
double Pairing::launch_error() const {
  double squared_shares = 0;
  for (const auto& [launch, rounds] : sorted_by_launch_) {
    squared_shares +=
        std::pow(static_cast<double>(rounds.size()) / static_cast<double>(sorted_.size()), 2);
  }
  const double assumed = 2 * kLaunchSpread * kLaunchSpread;  // Two processes are launched.
  return std::sqrt(std::max(assumed, variance_between_launches()) * squared_shares);
}

// The moment estimator of DerSimonian and Laird (1986), on the launches' medians: what is left of
// their scatter after the part that noise explains. May be negative.
double Pairing::variance_between_launches() const {
  constexpr std::size_t kRoundsForSpread = 4;
  double launches = 0;
  double rounds = 0;
  double squared_rounds = 0;
  double deviations = 0;
  double medians = 0;
  double squared_medians = 0;
  for (const auto& [launch, sorted] : sorted_by_launch_) {
    if (sorted.size() < kRoundsForSpread) continue;
    const auto weight = static_cast<double>(sorted.size());
    const double middle = quantile(sorted, 0.5);
    launches += 1;
    rounds += weight;
    squared_rounds += weight * weight;
    deviations += weight * robust_deviation(sorted);
    medians += weight * middle;
    squared_medians += weight * middle * middle;
  }
  if (launches < 2) return 0;
  const double scatter = squared_medians - medians * medians / rounds;
  const double noise = std::numbers::pi / 2 * std::pow(deviations / rounds, 2);
  return (scatter - (launches - 1) * noise) / (rounds - squared_rounds / rounds);
}

}  // namespace mlrace::stats
