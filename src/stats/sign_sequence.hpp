#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "stats/describe.hpp"

namespace mlrace::stats {

/// A confidence sequence for a median that uses only which side of it each value falls on. It
/// assumes nothing of the noise, but needs a dozen values however far out they are.
///
/// At the true median, each value falls on either side like a fair coin. A gambler who bets on one
/// side holds a martingale, which by Ville's inequality reaches 1 / tail with probability at most
/// tail. The interval is all the medians at which the gambler has not got that rich. See Howard and
/// Ramdas, "Sequential estimation of quantiles" (2022).
class SignSequence {
 public:
  explicit SignSequence(double tail) : tail_(tail) {}

  /// Empty while there are too few values to exclude anything.
  [[nodiscard]] std::optional<Interval> interval(std::span<const double> sorted) const;

 private:
  [[nodiscard]] std::size_t excluded(std::size_t count) const;

  double tail_;
  mutable std::vector<std::size_t> excluded_by_count_{0};
};

}  // namespace mlrace::stats
