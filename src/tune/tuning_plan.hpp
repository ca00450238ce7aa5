#pragma once

#include "domain/catalogue.hpp"
#include "machine/topology.hpp"
#include "support/options.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

constexpr OptionSpec kGoalOption{
    "goal", "GOAL", "Search", "latency (default), throughput for many examples a call, or serve"};

/// One case, with the stacks as they are named. Throws InputError.
Plan plan_one_case(Options options, const Topology& topology, const Catalogue& catalogue);

/// One case, with the starting candidates as its contenders. Throws InputError.
Plan plan_tuning(Options options, const Topology& topology, const Catalogue& catalogue);

// These two throw InputError.

/// The task and the device.
Case step_in(const Options& options);
Goal goal_in(const Options& options);

}  // namespace mlrace
