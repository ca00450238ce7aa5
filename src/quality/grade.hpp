#pragma once

#include "domain/quality.hpp"
#include "quality/scorer.hpp"

namespace mlrace {

/// The reference itself is graded by passing its very answers, whose drop is then exactly 0.
Quality grade(const Scorer& scorer, const Answers& answers, Standards standards);

}  // namespace mlrace
