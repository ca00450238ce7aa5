#pragma once

#include "app/context.hpp"
#include "machine/topology.hpp"
#include "plan/placement.hpp"
#include "plan/plan_file.hpp"

namespace mlrace {

/// What a run is to do, and where.
struct Intent {
  Plan plan;
  /// This machine's. For a cluster, its cards are those that the nodes are taken to have.
  Topology topology;
  std::optional<Placement> placement;
};

/// Throws InputError.
Intent find_intent(const PlanFile& file, const Options& flags, const Context& context);

}  // namespace mlrace
