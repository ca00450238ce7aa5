#pragma once

#include <span>

#include "domain/result.hpp"

namespace mlrace {

/// How many times as fast `one` is as `other`, from their ratios to their race's leader. It has no
/// value unless it has an interval.
Estimate speedup_of(const Result& one, const Result& other);

/// So large a gain counts even where steps are too slow for a race to have a narrow interval.
constexpr double kLargeGain = 1.25;

/// Whether a speed-up is large, or at least 3% with its whole interval above 1.
bool is_shown_gain(const Estimate& gain);

/// `ladder` goes from a runtime's default to ever more special settings. Each is taken only if it
/// was shown faster than the one taken before. Null if none was timed and checked.
const Result* simplest_shown_best(std::span<const Result> ladder);

}  // namespace mlrace
