#pragma once

#include "domain/result.hpp"

namespace mlrace {

/// What a contender's precision costs: its divergence from the reference, else its drop in quality,
/// else the error of its output. That of one who matches in fp32 is only rounding, and counts as 0.
Figure loss_of(const Result& result);

/// Of the ranked contenders, those that no other beats in time, memory and loss at once, the
/// fastest first.
Strings frontier_of(const CaseResult& outcome);

}  // namespace mlrace
