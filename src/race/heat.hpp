#pragma once

#include <cstdint>
#include <vector>

#include "race/lane.hpp"
#include "race/standing.hpp"

namespace mlrace {

struct HeatTerms {
  /// The heat ends when the track has spent this much.
  Seconds spending_limit{};

  std::uint64_t seed = 0;
  /// What it may spend beyond that while a gate is undecided.
  Seconds overtime{};
};

/// Runs rounds between `lanes` until the stopping rule or the budget ends them, or Ctrl-C does.
Standing run_heat(const std::vector<Lane*>& lanes, Track& track, const HeatTerms& terms);

}  // namespace mlrace
