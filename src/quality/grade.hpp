#pragma once

#include "domain/quality.hpp"
#include "quality/scorer.hpp"

namespace mlrace {

/// What a contender's answers are held against. Either may be null, but not both.
struct Standards {
  const Answers* labels = nullptr;
  const Answers* reference = nullptr;
  std::size_t candidates = 1;  ///< How many are graded, of which the best may be picked.
};

/// The reference itself is graded by passing its very answers, whose drop is then exactly 0.
Quality grade(const Scorer& scorer, const Answers& answers, Standards standards);

}  // namespace mlrace
