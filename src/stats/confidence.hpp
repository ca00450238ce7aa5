#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "stats/describe.hpp"

namespace mlrace::stats {

/// Each side of the 95% intervals that are shown.
constexpr double kReportingTail = 0.025;

/// A confidence sequence for a median: an interval that may be looked at after every new value,
/// and still has at most `tail` chance a side of ever excluding the truth.
///
/// At the true median, each value falls on either side like a fair coin. A gambler who bets on one
/// side holds a martingale, which by Ville's inequality reaches 1 / tail with probability at most
/// tail. The interval is all the medians at which the gambler has not got that rich. See Howard and
/// Ramdas, "Sequential estimation of quantiles" (2022).
class Confidence {
 public:
  explicit Confidence(double tail);

  /// Empty while there are too few values to exclude anything.
  [[nodiscard]] std::optional<Interval> median_interval(std::span<const double> sorted) const;

  /// The normal quantile for the same tail.
  [[nodiscard]] double z() const { return z_; }

 private:
  [[nodiscard]] std::size_t excluded(std::size_t count) const;

  double tail_;
  double z_;
  mutable std::vector<std::size_t> excluded_by_count_{0};
};

}  // namespace mlrace::stats
