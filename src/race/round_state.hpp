#pragma once

#include <functional>

#include "race/interfaces.hpp"
#include "race/part_standings.hpp"

namespace mlrace {

/// What the rounds of one case share with its entrants.
struct RoundState {
  const Rules& rules;
  const Clock& clock;
  Listener& listener;
  PartStandings& parts;
  std::size_t contenders = 0;
  std::size_t cases = 1;           ///< In the whole run, whose gate they share.
  bool one_turn_a_launch = false;  ///< Set where no two fit in memory together.
  int rounds = 0;
  int launch = 1;             ///< Of the round being counted, after those of an earlier race.
  Seconds call_time{};        ///< Time in warm-up calls and turns.
  Seconds launch_overhead{};  ///< The part of that time that was a cost of launching.
  std::function<Seconds()> yardstick;

  /// What counts against the budget. Launches, first calls and checks do not.
  [[nodiscard]] Seconds spent() const { return call_time - launch_overhead; }
};

}  // namespace mlrace
