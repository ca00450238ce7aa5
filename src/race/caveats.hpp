#pragma once

#include <vector>

#include "race/contender_run.hpp"

namespace mlrace {

/// The sentences that qualify a case's verdict: all that a careful reader should know before
/// quoting it.
Strings caveats_of(const CaseResult& outcome, const std::vector<ContenderRun*>& contenders,
                   const RaceState& state, bool is_search);

}  // namespace mlrace
