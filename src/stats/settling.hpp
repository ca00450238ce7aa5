#pragma once

#include <span>

namespace mlrace::stats {

/// Whether a launch's call times, in seconds from its first call on, have stopped changing: the
/// latest few are within 10% of the few before. The shorter the step, the more calls it compares.
bool has_settled(std::span<const double> times);

}  // namespace mlrace::stats
