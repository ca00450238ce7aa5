#pragma once

#include <cstdint>
#include <vector>

#include "race/contender_run.hpp"
#include "race/ranking.hpp"

namespace mlrace {

/// The race protocol: warms every contender up, then runs one heat between them all. Where they do
/// not fit in `memory` together it runs several, each paced by the leader of the one before.
Ranking race_interleaved(std::vector<ContenderRun*> contenders, RaceState& state, Bytes memory,
                         std::uint64_t seed);

}  // namespace mlrace
