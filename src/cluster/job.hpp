#pragma once

#include "run/context.hpp"

namespace mlrace {

/// On a compute node, races this job's share of the plan in `folder`, and leaves the results
/// there. Throws Error and Interrupted.
void run_job(const Path& folder, const Context& context);

}  // namespace mlrace
