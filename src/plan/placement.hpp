#pragma once

#include <cstddef>
#include <optional>

#include "domain/plan.hpp"
#include "support/options.hpp"

namespace mlrace {

/// How a run is spread over a Slurm cluster.
struct Placement {
  Strings sbatch_options;
  std::size_t most_jobs = 100;
  int node_cuda = 13;
  std::size_t cards = 0;  ///< That a node must have.
};

// These throw InputError.

bool is_for_a_cluster(const Options& options);

/// Empty for a run on this machine.
std::optional<Placement> plan_placement(const Options& options, const Plan& plan);

}  // namespace mlrace
