#pragma once

#include "domain/result.hpp"

namespace mlrace {

/// What a reader who sees only the verdict must know, each in a few words.
Strings doubts_about(const CaseResult& outcome);

/// Whether the case was a contest, and its verdict comes with doubts.
bool is_qualified(const CaseResult& outcome);

}  // namespace mlrace
