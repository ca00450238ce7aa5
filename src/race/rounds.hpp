#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "race/entrant.hpp"
#include "race/ranking.hpp"
#include "race/round_state.hpp"

namespace mlrace {

/// What bounds the rounds of one group of contenders.
struct RoundLimits {
  /// The rounds end once the whole case has spent this much.
  Seconds spending_limit{};
  std::uint64_t seed = 0;
  /// What it may spend beyond that while a gate is undecided.
  Seconds overtime{};
  /// A race that would not be settled by this much ends as soon as its choice is safe enough.
  std::optional<Seconds> settling_limit;
  /// The limit on spending is at least the time of so many rounds.
  double least_rounds = 0;
};

/// Runs rounds between `contenders` until the stopping rule or the budget ends them, or Ctrl-C
/// does.
Ranking run_rounds(const std::vector<Entrant*>& contenders, RoundState& state,
                   const RoundLimits& limits);

}  // namespace mlrace
