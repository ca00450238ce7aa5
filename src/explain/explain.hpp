#pragma once

#include <optional>

#include "machine/topology.hpp"
#include "run/context.hpp"
#include "run/outcome.hpp"

namespace mlrace {

/// Throws InputError unless mlrace can look into the plan's steps.
void require_explainable(const Plan& plan);

/// Explains each finished case of a run from this machine, and stores that with the case. With
/// `trace_file`, it writes a profiled call of each contender there.
RunOutcome explain(Run run, const std::optional<Path>& trace_file, const Topology& topology,
                   const Context& context);

/// Races a new run and then explains it, on the models that were prepared for the race.
RunOutcome race_and_explain(Run run, const std::optional<Path>& trace_file,
                            const Topology& topology, const Context& context);

}  // namespace mlrace
