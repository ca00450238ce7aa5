#pragma once

#include "explain/profiling.hpp"

namespace mlrace {

/// Races each contender against the remedies for what its profile shows, and adds those that ran
/// and agreed to the explanation.
void test_remedies(Explanation& explanation, const RacedCase& raced, const CaseProfiles& profiles);

}  // namespace mlrace
