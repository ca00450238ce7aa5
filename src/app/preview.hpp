#pragma once

#include "app/context.hpp"
#include "plan/plan_file.hpp"
#include "report/preview.hpp"

namespace mlrace {

/// What a run with these options would do. It installs no framework, downloads only configs, and
/// stores nothing. Throws Error.
Preview preview_run(const PlanFile& file, const Options& options, const Context& context);

}  // namespace mlrace
