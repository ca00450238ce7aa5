#pragma once

#include <optional>

#include "machine/topology.hpp"
#include "plan/placement.hpp"
#include "plan/plan_file.hpp"
#include "run/context.hpp"

namespace mlrace {

/// What a run is to do, and where.
struct PlannedRun {
  Plan plan;
  /// This machine's. For a cluster, its cards are those that the nodes are taken to have.
  Topology topology;
  std::optional<Placement> placement;
};

/// Throws InputError.
PlannedRun plan_run(const PlanFile& file, const Options& flags, const Context& context);

}  // namespace mlrace
