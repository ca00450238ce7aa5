#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "stats/describe.hpp"

namespace mlrace::stats {

/// The mean and spread of values that come one at a time (Welford 1962).
class Moments {
 public:
  void add(double value);

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] double mean() const { return mean_; }
  /// The sample standard deviation; 0 for fewer than two values.
  [[nodiscard]] double deviation() const;

 private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// A confidence sequence for the mean of normal values of unknown spread. It uses how far out they
/// are, so a wide gap shows in four values; an outlier only widens it.
///
/// The martingale is the likelihood ratio of the t statistic, mixed over effect sizes. See Wang and
/// Ramdas, "Anytime-valid t-tests and confidence sequences for Gaussian means" (2023).
class TSequence {
 public:
  explicit TSequence(double tail) : tail_(tail) {}

  /// Empty while there are too few values to exclude anything.
  [[nodiscard]] std::optional<Interval> interval(const Moments& moments) const;

 private:
  [[nodiscard]] std::optional<double> critical_t(std::size_t count) const;

  double tail_;
  mutable std::vector<std::optional<double>> critical_by_count_{std::nullopt, std::nullopt};
};

}  // namespace mlrace::stats
