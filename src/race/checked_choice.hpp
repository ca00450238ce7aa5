#pragma once

#include "domain/result.hpp"

namespace mlrace {

/// If the choice is unchecked and another contender is not, the fastest of those takes its place.
void choose_among_checked(CaseResult& outcome);

}  // namespace mlrace
