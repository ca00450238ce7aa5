#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "stats/confidence.hpp"

namespace mlrace::stats {

/// The least that a process's speed is assumed to vary from launch to launch (memory layout,
/// thread placement), as a standard deviation. One launch cannot reveal it.
constexpr double kLaunchSpread = 0.01;

/// log(one contender's time / another's).
struct Gap {
  double value = 0;
  std::optional<Interval> interval;

  [[nodiscard]] Gap reversed() const;
  /// The gap from a to c, if this is from a to b and `next` is from b to c, measured apart.
  [[nodiscard]] Gap then(const Gap& next) const;
};

/// How a time compares with the one that it is held against.
struct Change {
  Gap gap;                 ///< With its 95% interval.
  bool is_slower = false;  ///< Established, at the error rate of a gate.
};

/// The mean of gaps that were measured apart, which must not be empty. Their own errors average
/// out; `shared_margin` is for one that they have in common.
Gap pool(std::span<const Gap> gaps, double shared_margin);

/// The rounds that two contenders both ran. A round's two turns saw nearly the same machine, so
/// their ratio cancels drift.
class Pairing {
 public:
  void add(int launch, double log_ratio);

  [[nodiscard]] bool empty() const { return sorted_.empty(); }
  [[nodiscard]] double latest() const { return latest_; }
  [[nodiscard]] double median() const { return quantile(sorted_, 0.5); }

  /// Whether the gap is so small that it can be an accident of one launch.
  [[nodiscard]] bool is_close() const;

  /// The median, with an interval that allows for noise and for variation between launches.
  [[nodiscard]] Gap gap(const Confidence& confidence) const;

  /// The part of the interval's half-width that is for variation between launches.
  [[nodiscard]] double launch_margin(const Confidence& confidence) const;
  /// Roughly how many more rounds would bring the part that is for noise down to `margin`.
  [[nodiscard]] double rounds_to_narrow(double margin, const Confidence& confidence) const;

  /// The median of each launch that has at least `rounds` rounds.
  [[nodiscard]] std::vector<double> launch_medians(int rounds) const;

  /// Whether the interval owes nearly as much to variation between launches as to noise. Another
  /// launch then narrows it more than further rounds, and is still in time to get its share of
  /// them.
  [[nodiscard]] bool needs_launches(const Confidence& confidence) const;

 private:
  [[nodiscard]] double launch_error() const;
  [[nodiscard]] double variance_between_launches() const;

  std::vector<double> sorted_;
  Moments moments_;
  std::map<int, std::vector<double>> sorted_by_launch_;
  double latest_ = 0;
};

}  // namespace mlrace::stats
