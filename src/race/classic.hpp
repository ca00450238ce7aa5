#pragma once

#include <vector>

#include "race/lane.hpp"
#include "race/standing.hpp"

namespace mlrace {

/// The traditional measurement: one contender after another, compared by their means.
Standing race_classic(const std::vector<Lane*>& lanes, Track& track);

}  // namespace mlrace
