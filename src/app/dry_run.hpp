#pragma once

#include "domain/dry_run.hpp"
#include "plan/plan_file.hpp"
#include "run/context.hpp"

namespace mlrace {

/// What a run with these options would do. It installs no framework, downloads only configs, and
/// stores nothing. Throws Error.
DryRun plan_dry_run(const PlanFile& file, const Options& options, const Context& context);

}  // namespace mlrace
