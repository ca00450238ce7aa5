#pragma once

#include <string>

#include "domain/result.hpp"

namespace mlrace {

/// A case's verdict as one sentence.
std::string verdict_sentence(const CaseResult& outcome, const Rules& rules);

}  // namespace mlrace
