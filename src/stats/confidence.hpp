#pragma once

#include <optional>
#include <span>

#include "stats/sign_sequence.hpp"
#include "stats/t_sequence.hpp"

namespace mlrace::stats {

/// Each side of the 95% intervals that are shown.
constexpr double kReportingTail = 0.025;

/// The standard normal value that has this much beyond it.
double normal_quantile(double tail);

/// A confidence sequence for the centre of some values: an interval that may be looked at after
/// every new value, and still has at most `tail` chance a side of ever excluding the truth.
///
/// It is what two sequences agree on, which share the error rate. One is quick where a gap is wide,
/// and the other where it is narrow or the noise has heavy tails.
class Confidence {
 public:
  explicit Confidence(double tail);

  /// Of values that are given both ways. Empty while there are too few to exclude anything.
  [[nodiscard]] std::optional<Interval> interval(std::span<const double> sorted,
                                                 const Moments& moments) const;

  /// The normal quantile for the same tail.
  [[nodiscard]] double z() const { return z_; }

 private:
  SignSequence by_sign_;
  TSequence by_size_;
  double z_;
};

}  // namespace mlrace::stats
