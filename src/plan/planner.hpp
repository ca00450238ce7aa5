#pragma once

#include "core/catalogue.hpp"
#include "core/plan.hpp"
#include "plan/options.hpp"

namespace mlrace {

struct CpuCount {
  int default_threads = 1;
  int most_threads = 1;
};

/// Turns what the user typed into a plan, or throws InputError. It starts no process and needs no
/// network, so a slip of the keyboard is reported at once.
Plan make_plan(const Options& options, const Catalogue& catalogue, CpuCount cpus);

}  // namespace mlrace
