#pragma once

#include "domain/plan.hpp"
#include "plan/plan_file.hpp"

namespace mlrace {

// A plan file may be a stranger's, so some things are granted only on the command line. Both throw
// InputError.

/// Refuses a plan that would trust a model's code, name a key, or write to a file elsewhere.
void check_plan_file_rights(const PlanFile& file, const Options& flags);

/// Refuses to send the default key to another machine that only the plan file names.
void check_plan_file_urls(const Plan& plan, const PlanFile& file, const Options& flags);

}  // namespace mlrace
