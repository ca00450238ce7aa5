#pragma once

#include <span>

#include "machine/topology.hpp"
#include "race/earlier_race.hpp"
#include "race/interfaces.hpp"
#include "run/provisioner.hpp"

namespace mlrace {

/// One case of a task that is served.
struct ServedCase {
  const Case& spec;
  const Rules& rules;
  std::span<const std::size_t> entrants;  ///< By their place in the plan.
  const Clock& clock;
  const EarlierRace* earlier = nullptr;
};

/// Races the entrants' servers. Throws InputError if a key cannot be had.
CaseResult run_served_case(const ServedCase& served, const PreparedModel& prepared,
                           const SetupContext& setup, const Topology& topology, PythonPool& pythons,
                           Listener& listener);

}  // namespace mlrace
