#pragma once

#include <map>
#include <string>
#include <vector>

#include "domain/run.hpp"

namespace mlrace {

/// A turn as the store has it.
struct StoredTurn {
  int launch = 0;
  std::vector<Call> timed;
};

/// An unresolved race, which a new one goes on from.
struct EarlierRace {
  CaseResult outcome;
  CaseSamples samples;

  /// Whether the contender was timed, and whether it was then still in the race.
  [[nodiscard]] bool has_ranked(const std::string& contender) const;
  [[nodiscard]] bool has_survived(const std::string& contender) const;

  // These count all the samples, also those of an attempt to go on that was cut short.

  [[nodiscard]] int rounds() const;
  [[nodiscard]] int launches_of(const std::string& contender) const;
  /// By their round.
  [[nodiscard]] std::map<int, StoredTurn> turns_of(const std::string& contender) const;
};

}  // namespace mlrace
