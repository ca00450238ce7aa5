#pragma once

#include <vector>

#include "domain/plan.hpp"
#include "plan/plan_file.hpp"

namespace mlrace {

// MODEL, --task and --stack select from what a plan file lists; other flags replace its values.

/// The workloads that the flags select, each with all the options that apply to it. Without a
/// file, that is the flags themselves. Throws InputError.
std::vector<PlanPart> select_workloads(const PlanFile& file, const Options& flags);

/// Those of the plan's `contenders` that --stack names, by name or by stack. Throws InputError.
std::vector<Contender> select_contenders(std::vector<Contender> contenders, const Options& flags,
                                         const Catalogue& catalogue);

}  // namespace mlrace
