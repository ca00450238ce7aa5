#pragma once

#include <optional>
#include <span>
#include <vector>

#include "domain/result.hpp"

namespace mlrace {

/// Seconds that a turn counts for: the median of its timed calls, and never zero.
double turn_time(std::span<const Call> timed);

/// One contender's timed calls in one case, and the figures that follow from them.
class Timings {
 public:
  /// `peers` is the typical turn time of the others in the same round, if there were any.
  void add_turn(std::span<const Call> timed, std::optional<double> peers);
  /// A turn from before the run was resumed. These come first, and no trend is sought in them.
  void add_earlier_turn(std::span<const Call> timed);
  void add_yardstick(Seconds time) { yardstick_ms_.push_back(to_ms(time)); }

  [[nodiscard]] std::size_t turns() const { return turn_seconds_.size(); }
  [[nodiscard]] std::size_t new_turns() const { return turn_over_peers_.size(); }
  [[nodiscard]] std::span<const double> call_ms() const { return call_ms_; }

  /// Whether the median is known to within this fraction, launches aside.
  [[nodiscard]] bool is_precise(double tolerance) const;
  /// Whether its times kept changing, whatever the cause.
  [[nodiscard]] bool trends() const;
  /// Whether they kept changing relative to its peers', so that the machine is not the cause.
  [[nodiscard]] bool trends_alone() const;

  /// Fills in steps, latency, throughput, the task's own figures, and cores used.
  void describe(Result& result, const Case& spec, Protocol protocol, std::size_t batches = 1) const;

 private:
  std::vector<Call> calls_;
  std::vector<double> call_ms_;
  std::vector<double> yardstick_ms_;
  std::vector<double> turn_seconds_;
  std::vector<double> sorted_turns_;  // A lone contender's race asks for them after every round.
  std::vector<double> turn_over_peers_;
  Seconds wall_{};
  Seconds cpu_{};
};

}  // namespace mlrace
