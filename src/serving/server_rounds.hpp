#pragma once

#include "race/earlier_race.hpp"
#include "race/interfaces.hpp"
#include "serving/raced_server.hpp"

namespace mlrace {

/// What the rounds between servers are held to.
struct ServerRounds {
  Case spec;
  Rules rules;
  Bytes memory = 0;  ///< What the servers may hold between them.
  std::uint64_t seed = 0;
  std::size_t cases = 1;                 ///< In the whole run.
  const EarlierRace* earlier = nullptr;  ///< The race to go on from, if any.
};

/// Takes the servers through the same rounds as workers, with a window of load as a turn. After
/// Ctrl-C it returns what is known, marked incomplete.
CaseResult run_server_rounds(const ServerRounds& race, const std::vector<RacedServer*>& servers,
                             const Clock& clock, Listener& listener);

}  // namespace mlrace
