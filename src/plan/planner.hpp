#pragma once

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"
#include "plan/cases.hpp"
#include "plan/plan_file.hpp"
#include "support/options.hpp"

namespace mlrace {

/// Turns what the user typed into a plan, or throws InputError. It starts no process and needs no
/// network, so a slip of the keyboard is reported at once.
Plan make_plan(const Options& flags, const Catalogue& catalogue, CpuCount cpus);
/// The same, where the file that the flags name has been read already.
Plan make_plan(const PlanFile& file, const Options& flags, const Catalogue& catalogue,
               CpuCount cpus);

/// The task that a URL or --data implies, if either is given.
std::optional<Task> implied_task(const Options& options);

/// The gate that the options ask for. Throws InputError.
Gate plan_gate(const Options& options);

}  // namespace mlrace
