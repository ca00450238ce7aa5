#include "app/intent.hpp"

#include "plan/planner.hpp"

namespace mlrace {

Intent find_intent(const PlanFile& file, const Options& flags, const Context& context) {
  // A login node tells nothing of the others.
  constexpr CpuCount kAnyNode{.default_threads = 0, .most_threads = 4096};
  constexpr Bytes kAssumedCardMib = 80 * kGiB / kMiB;
  const Options options = file.options.with(flags);
  Intent intent{.topology = Topology::detect()};
  Topology& topology = intent.topology;
  intent.plan = make_plan(file, flags, context.catalogue,
                          is_for_a_cluster(options)
                              ? kAnyNode
                              : CpuCount{topology.default_threads, topology.machine.logical_cpus});
  intent.placement = plan_placement(options, intent.plan);
  if (!intent.placement) {
    topology.find_cards_for(intent.plan.cases);
    return intent;
  }
  topology.machine.gpus.assign(intent.placement->cards, {.memory_mib = kAssumedCardMib,
                                                         .driver = "of the nodes",
                                                         .cuda = intent.placement->node_cuda});
  return intent;
}

}  // namespace mlrace
