#pragma once

#include <functional>
#include <string>

#include "run/cases.hpp"
#include "run/context.hpp"

namespace mlrace {

/// A run of `plan` that begins now, under a new id. `command` is recorded with it.
Run new_run(Plan plan, const std::string& command, const Machine& machine);

// Until the first race begins there is nothing to lose, so these throw Error and Interrupted.

/// Further work on a race that has ended well, while its models are ready and the machine is held.
using AfterRace = std::function<void(RunOutcome&, const PreparedModels&, const SetupContext&)>;

/// Provisions, races and stores a new run on this machine.
RunOutcome run_locally(Run run, const Topology& topology, const Context& context,
                       const AfterRace& after = {});

/// The same for a run whose models are ready. It uses and leaves the workers of the same names.
RunOutcome run_locally(Run run, const PreparedModels& prepared_models, WorkerPool& workers,
                       const Topology& topology, const Context& context);

/// Measures the cases that a stored run did not finish. With a `budget`, each case gets that, and
/// the unresolved races go on too.
RunOutcome resume_locally(Run run, std::optional<Seconds> budget, const Topology& topology,
                          const Context& context);

}  // namespace mlrace
