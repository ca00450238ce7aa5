#pragma once

#include <cstdint>
#include <vector>

#include "race/contender_run.hpp"
#include "race/ranking.hpp"

namespace mlrace {

/// The race protocol: warms every contender up, and then runs rounds between them all. Where they
/// do not fit in `memory` together they race in groups, and each group's leader goes on into the
/// next as its pacer, through whom the groups are compared.
Ranking race_interleaved(std::vector<ContenderRun*> contenders, RaceState& state, Bytes memory,
                         std::uint64_t seed);

}  // namespace mlrace
