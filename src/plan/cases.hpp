#pragma once

#include <algorithm>
#include <vector>

#include "domain/case.hpp"
#include "support/options.hpp"

namespace mlrace {

/// The CPUs of the machine that a plan is made for.
struct CpuCount {
  int default_threads = 1;  ///< 0 leaves it to the machine that will run the case.
  int most_threads = 1;

  /// The default, which gives each replica a thread if it can.
  [[nodiscard]] int threads_for(int replicas) const {
    return default_threads == 0 ? 0 : std::max(default_threads, std::min(replicas, most_threads));
  }
};

// These throw InputError.

/// Whether the batch is given as "max".
bool seeks_largest_batch(const Options& options);

/// What all of a workload's cases share.
Case plan_step(const Options& options, const Task& default_task);

/// Adds `step` for every combination of the workload's axes.
void add_cases(std::vector<Case>& cases, const Case& step, const Options& options, CpuCount cpus);

/// The device that --device names. Throws InputError.
Device plan_device(const Options& options);

}  // namespace mlrace
