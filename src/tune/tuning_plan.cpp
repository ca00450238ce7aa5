#include "tune/tuning_plan.hpp"

#include "models/table.hpp"
#include "plan/cases.hpp"
#include "plan/contenders.hpp"
#include "plan/planner.hpp"
#include "tasks/run_options.hpp"
#include "tune/candidates.hpp"

namespace mlrace {
namespace {

// Enough for each stream to have several parts of a call, and for like lengths to meet.
constexpr int kLeastExamplesForThroughput = 32;
constexpr int kExamplesAThread = 8;
constexpr int kExamplesForServing = 8;  // What a busy server tends to gather.

void check_tunable(const Plan& plan) {
  if (plan.cases.size() > 1 || plan.seeks_largest_batch) {
    throw InputError("tune searches for one shape; give one --batch, one --seq and one --threads");
  }
  if (plan.cases[0].precision == Precision::any)
    throw InputError(
        "tune chooses the precision and makes its own files; give --stack plain names");
  if (source_of(plan.models.at(0)).traits().is_finished_graph) {
    throw InputError("{} is a finished graph; tune its checkpoint, or an .onnx file with --data",
                     plan.models[0].name);
  }
}

}  // namespace

Case step_in(const Options& options) {
  return plan_step(options, implied_task(options).value_or(Task()));
}

Goal goal_in(const Options& options) {
  return options.choice<Goal>(kGoalOption).value_or(Goal::latency);
}

Plan plan_one_case(Options options, const Topology& topology, const Catalogue& catalogue) {
  const auto max_error = options.fraction(option::kMaxError);
  if (max_error && options.has(option::kData))
    throw InputError("with --data, the limit is on quality; use --max-drop, not --max-error");
  options.erase(option::kMaxError);
  if (options.has(option::kSlo) != (goal_in(options) == Goal::serve))
    throw InputError("--goal serve and --slo go together, as in --goal serve --slo latency=50ms");
  options.erase(option::kSlo);
  Plan plan =
      make_plan(options, catalogue, {topology.default_threads, topology.machine.logical_cpus});
  plan.rules.max_error = max_error;
  check_tunable(plan);
  Case& spec = plan.cases[0];
  if (goal_in(options) == Goal::throughput && plan.default_batch)
    spec.batch = std::max(kLeastExamplesForThroughput, kExamplesAThread * spec.threads);
  if (goal_in(options) == Goal::serve && plan.default_batch) spec.batch = kExamplesForServing;
  return plan;
}

Plan plan_tuning(Options options, const Topology& topology, const Catalogue& catalogue) {
  const Case step = step_in(options);
  const auto packager = make_packager(step.task);
  if (!options.has(option::kStack) || asks_for_all_stacks(options))
    options.set(option::kStack, shippable_stacks(catalogue, step));
  Plan plan = plan_one_case(options, topology, catalogue);
  packager->check_plan(plan, goal_in(options));
  const SearchSpace space{plan.rules.max_error > 0 || plan.rules.max_drop, step};
  plan.contenders = starting_candidates(plan.contenders, catalogue, space, *packager);
  return plan;
}

}  // namespace mlrace
