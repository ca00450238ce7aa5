#pragma once

#include <cstddef>
#include <optional>

#include "stats/pairing.hpp"

namespace mlrace::stats {

/// A time that was measured with no partner to cancel the machine's drift.
struct Timing {
  double time = 0;                   ///< Positive, in any unit.
  std::optional<Interval> interval;  ///< At 95%.
};

/// The standard deviation of the log ratio of two runs of the same code. With each case's own
/// share, it puts a third of all pairs of runs over 9.5% apart.
constexpr double kUsualDrift = 0.09;

/// From `before` to `after`, allowing for `drift`. Slower means so beyond a 2% chance in all the
/// `comparisons` that are made of the same two runs. `machine` is the log of how much slower the
/// machine itself was seen to run. A step may feel all of that or none, so the interval spans both.
Change unpaired_change(const Timing& before, const Timing& after, std::size_t comparisons,
                       double drift, double machine = 0);

/// The log ratio that two exact times must pass to be shown slower.
double least_unpaired_change(std::size_t comparisons, double drift);

}  // namespace mlrace::stats
