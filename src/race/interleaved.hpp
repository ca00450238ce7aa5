#pragma once

#include <cstdint>
#include <vector>

#include "race/lane.hpp"
#include "race/standing.hpp"

namespace mlrace {

/// The race protocol: warms every lane up, then runs one heat between them all. Where they do not
/// fit in `memory` together it runs several, each paced by the leader of the one before.
Standing race_interleaved(std::vector<Lane*> lanes, Track& track, Bytes memory, std::uint64_t seed);

}  // namespace mlrace
