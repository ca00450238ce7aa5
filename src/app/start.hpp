#pragma once

#include <optional>
#include <string>

#include "cluster/submit.hpp"
#include "plan/plan_file.hpp"
#include "run/context.hpp"
#include "run/outcome.hpp"
#include "tasks/run_options.hpp"

namespace mlrace {

inline WaitMode wait_mode_in(const Options& options) {
  return options.has(option::kDetach) ? WaitMode::detaches : WaitMode::waits;
}

// Until the first race begins there is nothing to lose, so these throw Error and Interrupted.

/// Plans, provisions, races and stores a new run. `command` is recorded with it.
RunOutcome start_run(const PlanFile& file, const Options& options, const std::string& command,
                     const Context& context);

/// Measures the cases that a stored run did not finish. With a `budget`, each case gets that, and
/// the unresolved races go on too.
RunOutcome resume_run(const std::string& name, std::optional<Seconds> budget, WaitMode wait_mode,
                      const Context& context);

/// Races a new run on this machine, and explains it.
RunOutcome explain_new_run(const PlanFile& file, const Options& options, const std::string& command,
                           const std::optional<Path>& trace_file, const Context& context);

/// Explains a stored run, without racing it again.
RunOutcome explain_stored_run(const std::string& name, const std::optional<Path>& trace_file,
                              const Context& context);

}  // namespace mlrace
