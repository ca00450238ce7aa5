#pragma once

#include <vector>

#include "race/contender_run.hpp"
#include "race/ranking.hpp"

namespace mlrace {

/// The traditional measurement: one contender after another, compared by their means.
Ranking race_classic(const std::vector<ContenderRun*>& contenders, RaceState& state);

}  // namespace mlrace
