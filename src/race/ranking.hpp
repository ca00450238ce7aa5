#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "domain/result.hpp"
#include "stats/pairing.hpp"

namespace mlrace {

/// Who is ahead, and by how much. It knows the contenders by their names.
struct Ranking {
  /// All that were not shown slower, the leader first. Empty if nobody was timed.
  Strings fastest;
  /// log(a contender's time / the leader's).
  std::map<std::string, stats::Gap> gaps;
  /// Whether the fastest are one, or were shown to be tied.
  bool settled = true;
  Schedule schedule = Schedule::interleaved;
  bool interrupted = false;
  /// Of those who shared rounds with the baseline.
  std::map<std::string, stats::Change> from_baseline;
  /// The most that log(the leader's time / the best one's) may be; infinite after too few rounds.
  double most_behind = 0;
  /// If it is not settled, roughly how much more timing would settle it.
  Seconds needs{};
};

/// A gap between logarithms, as the ratio that it stands for.
inline Estimate ratio_of(const stats::Gap& gap) {
  if (!gap.interval) return {std::exp(gap.value)};
  return {std::exp(gap.value), std::exp(gap.interval->low), std::exp(gap.interval->high)};
}

}  // namespace mlrace
