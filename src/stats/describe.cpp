#include "stats/describe.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <numeric>

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace mlrace::stats {
namespace {

constexpr double kTail = 0.025;

double count(std::span<const double> values) { return static_cast<double>(values.size()); }

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / count(values);
}

std::optional<double> standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / (count(values) - 1));
}

double quantile(std::span<const double> sorted, double probability) {
  const double position = probability * (count(sorted) - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

void sort(std::vector<double>& values) {
  // With the default order, the linker could take a less optimised copy from another folder.
  std::ranges::sort(values, std::less{});
}

double median(std::vector<double> values) {
  sort(values);
  return quantile(values, 0.5);
}

std::optional<double> supported_quantile(std::span<const double> sorted, double probability) {
  constexpr double kValuesBeyond = 5;
  if (count(sorted) < std::round(kValuesBeyond / (1 - probability))) return std::nullopt;
  return quantile(sorted, probability);
}

std::optional<Interval> median_interval(std::span<const double> sorted) {
  // A race asks after every round, and the binomial's quantile takes longer than all the rest.
  thread_local std::map<std::size_t, std::optional<std::size_t>> skipped_by_size;
  const auto [known, is_new] = skipped_by_size.try_emplace(sorted.size());
  auto& skipped = known->second;
  const boost::math::binomial below_median(count(sorted), 0.5);
  if (is_new && boost::math::cdf(below_median, 0) <= kTail)
    skipped = static_cast<std::size_t>(boost::math::quantile(below_median, kTail));
  if (!skipped) return std::nullopt;
  return Interval{sorted[*skipped], sorted[sorted.size() - 1 - *skipped]};
}

std::optional<Interval> mean_interval(std::span<const double> values, std::size_t among) {
  const auto deviation = standard_deviation(values);
  if (!deviation) return std::nullopt;
  const double t = boost::math::quantile(boost::math::students_t(count(values) - 1),
                                         1 - kTail / static_cast<double>(among));
  const double margin = t * *deviation / std::sqrt(count(values));
  return Interval{mean(values) - margin, mean(values) + margin};
}

Interval share_interval(double share, std::size_t trials) {
  constexpr double kZ = 1.959964;
  const auto seen = static_cast<double>(trials);
  const double added = kZ * kZ / seen;
  const double centre = (share + added / 2) / (1 + added);
  const double margin = kZ * std::sqrt((share * (1 - share) + added / 4) / seen) / (1 + added);
  return {std::max(0.0, centre - margin), std::min(1.0, centre + margin)};
}

std::optional<Interval> geometric_mean_interval(std::span<const double> values) {
  if (values.size() < 3) return std::nullopt;
  std::vector<double> logs;
  for (const double value : values) logs.push_back(std::log(value));
  const double t = boost::math::quantile(boost::math::students_t(count(logs) - 1), 1 - kTail);
  const double margin = t * standard_deviation(logs).value_or(0) / std::sqrt(count(logs));
  return Interval{std::exp(mean(logs) - margin), std::exp(mean(logs) + margin)};
}

std::optional<Interval> log_mean_ratio_interval(std::span<const double> top,
                                                std::span<const double> bottom) {
  if (top.size() < 2 || bottom.size() < 2) return std::nullopt;
  // By the delta method, the variance of log(mean) is the mean's squared relative error.
  const auto variance = [](std::span<const double> values) {
    return std::pow(standard_deviation(values).value_or(0) / mean(values), 2) / count(values);
  };
  const double centre = std::log(mean(top) / mean(bottom));
  const double total = variance(top) + variance(bottom);
  if (total == 0) return Interval{centre, centre};
  const double freedom = total * total /
                         (std::pow(variance(top), 2) / (count(top) - 1) +
                          std::pow(variance(bottom), 2) / (count(bottom) - 1));
  const double margin =
      boost::math::quantile(boost::math::students_t(freedom), 1 - kTail) * std::sqrt(total);
  return Interval{centre - margin, centre + margin};
}

// The Mann-Kendall test (Mann 1945), at a strict level because timing noise is autocorrelated.
bool trends(std::span<const double> series) {
  constexpr double kCriticalScore = 3.3;
  constexpr double kChange = 1.1;
  const std::size_t quarter = series.size() / 4;
  if (quarter < 2) return false;
  const double early = median({series.begin(), series.first(quarter).end()});
  const double late = median({series.last(quarter).begin(), series.end()});
  if (std::max(early, late) < kChange * std::min(early, late)) return false;

  double score = 0;
  for (std::size_t later = 1; later < series.size(); ++later) {
    for (const double earlier : series.first(later)) {
      if (series[later] != earlier) score += series[later] > earlier ? 1 : -1;
    }
  }
  const double size = count(series);
  return std::abs(score) > kCriticalScore * std::sqrt(size * (size - 1) * (2 * size + 5) / 18);
}

}  // namespace mlrace::stats
