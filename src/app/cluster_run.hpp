#pragma once

#include "app/session.hpp"
#include "plan/placement.hpp"

namespace mlrace {

/// Prepares a new run on this machine, and has Slurm's jobs race its cases.
Session start_on_cluster(Run run, const Placement& placement, Attendance attendance,
                         const Context& context);

/// Whether the run has unfinished business with Slurm.
bool is_on_cluster(const Run& run, const Context& context);

/// Collects what the run's jobs have finished, and submits again those that ended early.
Session resume_on_cluster(Run run, Attendance attendance, const Context& context);

}  // namespace mlrace
