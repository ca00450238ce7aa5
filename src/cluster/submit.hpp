#pragma once

#include "domain/run.hpp"
#include "plan/placement.hpp"
#include "run/context.hpp"
#include "run/outcome.hpp"

namespace mlrace {

/// Whether to wait for a cluster's jobs.
enum class WaitMode { waits, detaches };

/// Prepares a new run on this machine, and has Slurm's jobs race its cases.
RunOutcome start_on_cluster(Run run, const Placement& placement, WaitMode wait_mode,
                            const Context& context);

/// Whether the run has unfinished business with Slurm.
bool is_on_cluster(const Run& run, const Context& context);

/// Removes the plan, the logs and the results that its jobs keep beside the store.
void remove_job_folder(const std::string& run, const Context& context);

/// Collects what the run's jobs have finished, and submits again those that ended early.
RunOutcome resume_on_cluster(Run run, WaitMode wait_mode, const Context& context);

}  // namespace mlrace
