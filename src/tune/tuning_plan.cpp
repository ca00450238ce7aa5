#include "tune/tuning_plan.hpp"

#include "models/table.hpp"
#include "plan/cases.hpp"
#include "plan/contenders.hpp"
#include "plan/planner.hpp"
#include "plan/run_options.hpp"
#include "tasks/table.hpp"
#include "tune/candidates.hpp"

namespace mlrace {
namespace {

// Enough for each stream to have several parts of a call, and for like lengths to meet.
constexpr int kLeastExamplesForThroughput = 32;
constexpr int kExamplesAThread = 8;

void check_tunable(const Plan& plan, Goal goal) {
  if (plan.cases.size() > 1 || plan.seeks_largest_batch) {
    throw InputError(
        "a bundle is tuned for one shape; give one --batch, one --seq and one --threads");
  }
  const Task& task = plan.cases.at(0).task;
  const std::string whole = whole_model_task().name();
  if (task != whole_model_task() && !traits_of(task).can_ship) {
    throw InputError("a bundle runs {}, {} or {}, not {}", Task().name(), whole,
                     prompted_task().name(), task.name());
  }
  if (plan.cases[0].precision == Precision::any)
    throw InputError(
        "tune chooses the precision and makes its own files; give --stack plain names");
  if (traits_of(task).takes_prompt) {
    if (plan.cases[0].batch > 1 || goal == Goal::throughput)
      throw InputError("a bundle generates for one prompt at a time; drop --batch and --goal");
  } else if (!plan.data && (task != Task() || goal == Goal::throughput)) {
    throw InputError("a whole model is tuned and checked on your examples; add --data");
  }
  if (source_of(plan.models.at(0)).traits().is_finished_graph) {
    throw InputError("{} is a finished graph; tune its checkpoint, or an .onnx file with --data",
                     plan.models[0].name);
  }
}

}  // namespace

Goal goal_in(const Options& options) {
  return options.choice<Goal>(kGoalOption).value_or(Goal::latency);
}

Plan plan_tuning(Options options, const Topology& topology, const Catalogue& catalogue) {
  const auto max_error = options.fraction(option::kMaxError);
  if (max_error && options.has(option::kData))
    throw InputError("with --data, the limit is on quality; use --max-drop, not --max-error");
  const Task task =
      plan_step(options, options.has(option::kData) ? whole_model_task() : Task()).task;
  if (max_error && traits_of(task).takes_prompt)
    throw InputError("a language model's limit is on perplexity; use --max-drop, not --max-error");
  options.erase(option::kMaxError);
  if (!options.has(option::kStack) || asks_for_all_stacks(options))
    options.set(option::kStack,
                shippable_stacks(catalogue, traits_of(task).takes_prompt ? task : Task()));
  Plan plan =
      make_plan(options, catalogue, {topology.default_threads, topology.machine.logical_cpus});
  const Goal goal = goal_in(options);
  check_tunable(plan, goal);
  Case& spec = plan.cases[0];
  if (goal == Goal::throughput && plan.default_batch)
    spec.batch = std::max(kLeastExamplesForThroughput, kExamplesAThread * spec.threads);
  const SearchSpace space{max_error > 0 || plan.rules.max_drop, plan.data.has_value(), task};
  plan.contenders = starting_candidates(plan.contenders, catalogue, space);
  plan.rules.max_error = max_error;
  return plan;
}

}  // namespace mlrace
