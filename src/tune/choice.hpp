#pragma once

#include <span>

#include "domain/result.hpp"

namespace mlrace {

/// How many times as fast `one` is as `other`, from their ratios to their race's leader. It has no
/// value unless it has an interval.
Estimate speedup_of(const Result& one, const Result& other);

/// `ladder` goes from a runtime's default to ever more special settings. Each is taken only if it
/// was shown faster than the one taken before. Null if none was timed and checked.
const Result* simplest_shown_best(std::span<const Result> ladder);

}  // namespace mlrace
