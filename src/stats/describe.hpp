#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace mlrace::stats {

/// The bounds of an estimate.
struct Interval {
  double low = 0;
  double high = 0;
};

// `values` and `sorted` must not be empty.

double mean(std::span<const double> values);
/// The sample standard deviation; empty for a single value.
std::optional<double> standard_deviation(std::span<const double> values);
/// Interpolates linearly between the order statistics.
double quantile(std::span<const double> sorted, double probability);
/// Into ascending order. It is here since this folder is always fully optimised.
void sort(std::vector<double>& values);
double median(std::vector<double> values);

/// The quantile, if at least five values lie beyond it.
std::optional<double> supported_quantile(std::span<const double> sorted, double probability);

/// The distribution-free 95% interval of the median; it takes six values.
std::optional<Interval> median_interval(std::span<const double> sorted);

/// Student's 95% interval of the geometric mean, for times that are too few for that. It takes
/// three positive values.
std::optional<Interval> geometric_mean_interval(std::span<const double> values);

/// Student's 95% interval of the mean; it takes two values.
/// With `among`, it is widened so that so many such intervals all hold at once.
std::optional<Interval> mean_interval(std::span<const double> values, std::size_t among = 1);

/// Wilson's 95% interval of a share that was seen in so many trials.
Interval share_interval(double share, std::size_t trials);

/// Welch's 95% interval of log(mean(top) / mean(bottom)); it takes two values of each.
std::optional<Interval> log_mean_ratio_interval(std::span<const double> top,
                                                std::span<const double> bottom);

/// Whether a series of times trends up or down by 10% or more, beyond what chance explains.
bool trends(std::span<const double> series);

}  // namespace mlrace::stats
