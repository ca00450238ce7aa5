#pragma once

#include <string>

#include "domain/result.hpp"

namespace mlrace {

/// What a reader who sees only the verdict must know, in brackets after a space; or nothing.
std::string qualifier(const CaseResult& outcome);

/// A case's verdict as one sentence.
std::string verdict_sentence(const CaseResult& outcome, const Rules& rules);

}  // namespace mlrace
