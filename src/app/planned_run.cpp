#include "app/planned_run.hpp"

#include "plan/planner.hpp"

namespace mlrace {

PlannedRun plan_run(const PlanFile& file, const Options& flags, const Context& context) {
  // A login node tells nothing of the others.
  constexpr CpuCount kAnyNode{.default_threads = 0, .most_threads = 4096};
  constexpr Bytes kAssumedCardMib = 80 * kGiB / kMiB;
  const Options options = file.options.with(flags);
  PlannedRun planned{.topology = Topology::detect()};
  Topology& topology = planned.topology;
  planned.plan = make_plan(file, flags, context.catalogue,
                           is_for_a_cluster(options)
                               ? kAnyNode
                               : CpuCount{topology.default_threads, topology.machine.logical_cpus});
  planned.placement = plan_placement(options, planned.plan);
  if (!planned.placement) {
    topology.find_cards_for(planned.plan.cases);
    return planned;
  }
  topology.machine.gpus.assign(planned.placement->cards, {.memory_mib = kAssumedCardMib,
                                                          .driver = "of the nodes",
                                                          .cuda = planned.placement->node_cuda});
  return planned;
}

}  // namespace mlrace
