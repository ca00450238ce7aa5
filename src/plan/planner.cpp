#include "plan/planner.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <span>

#include "models/table.hpp"
#include "plan/contenders.hpp"
#include "plan/data_source.hpp"
#include "plan/models.hpp"
#include "plan/narrow.hpp"
#include "plan/plan_trust.hpp"
#include "plan/precisions.hpp"
#include "plan/sample_file.hpp"
#include "support/error.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr int kMostCalls = 10'000'000;
constexpr int kMostOverlap = 64;

Rules plan_rules(const Options& options) {
  Rules rules;
  rules.protocol = options.choice<Protocol>(option::kProtocol).value_or(rules.protocol);
  if (rules.protocol != Protocol::classic && options.has(option::kRepeats)) {
    throw InputError("a race decides its own length; drop --repeats, or add --protocol classic");
  }
  rules.tie = options.percentage(option::kTie).value_or(rules.tie);
  rules.max_error = options.fraction(option::kMaxError);
  rules.max_drop = options.fraction(option::kMaxDrop);
  rules.budget = options.duration(option::kBudget);
  rules.warmup =
      static_cast<int>(options.integer(option::kWarmup, 0, kMostCalls).value_or(rules.warmup));
  const auto count = [&](const OptionSpec& flag, int otherwise) {
    return static_cast<int>(options.integer(flag, 1, kMostCalls).value_or(otherwise));
  };
  rules.repeats = count(option::kRepeats, rules.repeats);
  rules.max_rounds = count(option::kRounds, rules.max_rounds);
  rules.max_launches = count(option::kLaunches, rules.max_launches);
  if (const auto overlap = options.integer(option::kOverlap, 1, kMostOverlap))
    rules.overlap = static_cast<int>(*overlap);
  rules.gate = plan_gate(options);
  return rules;
}

std::vector<Model> plan_models(const std::vector<PlanPart>& workloads, const PlanFile& file,
                               const Options& flags, const Catalogue& catalogue) {
  std::vector<Model> models;
  for (const PlanPart& workload : workloads) {
    const Path folder =
        workload.options.is_from_file(option::kModels) ? file.path.parent_path() : "";
    for (const std::string& name : workload.options.models) {
      if (std::ranges::count(models, name, &Model::name) > 0) continue;
      const Options own = file.models.contains(name) ? file.models.at(name) : Options();
      models.push_back(plan_model(name, folder, file.options.with(own).with(flags), catalogue));
    }
  }
  return models;
}

// That of the workload's models, if they all have the same.
Task default_task_of(const PlanPart& workload, std::span<const Model> models) {
  if (const auto task = implied_task(workload.options)) return *task;
  std::set<Task> tasks;
  for (const Model& model : models) {
    if (contains(workload.options.models, model.name))
      tasks.insert(source_of(model).default_task(model));
  }
  return tasks.size() == 1 ? *tasks.begin() : Task();
}

std::vector<Contender> plan_all_contenders(const PlanFile& file, const Options& flags,
                                           const Catalogue& catalogue, std::span<const Case> steps,
                                           std::span<const Model> models) {
  if (!file.options.has(option::kStack))
    return plan_contenders(file.options.with(flags), catalogue, steps, models);
  Options others = flags;
  others.erase(option::kStack);
  auto listed = plan_contenders(file.options.with(others), catalogue, steps, models);
  Strings names;
  for (const Contender& contender : listed) names.push_back(contender.name);
  for (const Question& question : file.study.questions) {
    if (question.kind != QuestionKind::gain) continue;
    for (const Strings& side : {question.of, question.over}) {
      const auto stray = std::ranges::find_if_not(
          side, [&](const std::string& name) { return contains(names, name); });
      if (stray == side.end()) continue;
      throw InputError("{}: the question '{}' names '{}', which is not in the race; {}",
                       file.path.string(), question.title, *stray, suggest(*stray, names));
    }
  }
  return select_contenders(std::move(listed), flags, catalogue);
}

void check_options_apply(const Plan& plan, const Options& options,
                         const std::vector<PlanPart>& workloads) {
  const auto names_a_precision = [](const PlanPart& one) {
    return one.options.has(option::kPrecision);
  };
  if (plan.rules.max_error && std::ranges::none_of(workloads, names_a_precision) &&
      plan.cases.front().precision != Precision::any && !plan.cases.front().load.is_set()) {
    throw InputError("--max-error does not apply to fp32; add a --precision");
  }
  if (plan.cases_of(std::nullopt).empty()) return;
  if (!plan.models.empty()) throw InputError("a workload of the plan has no models; list some");
  for (const OptionSpec& flag :
       {option::kWeights, option::kLayers, option::kImageSize, option::kOverride, option::kInputs,
        option::kFeed, option::kTrustRemoteCode, option::kChat}) {
    if (options.has(flag)) throw InputError("--{} needs a MODEL", flag.name);
  }
  for (const Contender& contender : plan.contenders) {
    if (!contender.script && !contender.url && !contender.bundle) {
      throw InputError("{} needs a MODEL; try: mlrace run tiny-bert",
                       plan.default_stacks ? "a run" : contender.name);
    }
  }
}

// Has each of the plan's tasks set its rules, and refuses what is meant for any other.
void plan_tasks(Plan& plan, const Options& options, const Catalogue& catalogue) {
  std::set<Task> tasks;
  for (const Case& spec : plan.cases) tasks.insert(spec.task);
  const auto require_one = [&](const std::string& asked, const auto& suits) {
    if (std::ranges::none_of(tasks, suits, definition_of))
      throw InputError("{} needs --task {}", asked, tasks_for_which(suits));
  };
  for (const TaskDefinition* other : task_definitions()) {
    for (const OptionSpec& flag : other->traits().options) {
      if (!options.has(flag) || flag == option::kData) continue;  // Every case must take that.
      require_one(fmt::format("--{}", flag.name),
                  [&](const TaskDefinition& task) { return task.takes(flag); });
    }
  }
  for (const Contender& contender : plan.contenders) {
    if (!contender.url && !contender.bundle) continue;
    require_one(
        contender.url ? "a URL in --stack" : "a bundle in --stack",
        [&](const TaskDefinition& task) { return task.is_for(catalogue.stack(contender.stack)); });
  }
  for (const Task& task : tasks) definition_of(task).plan_rules(plan, options);
}

void plan_search(Plan& plan, const std::vector<PlanPart>& workloads) {
  // A search has dozens of cases, and its largest steps are slow.
  constexpr Seconds kBudget{3};
  const auto seeks = [](const PlanPart& one) { return seeks_largest_batch(one.options); };
  plan.seeks_largest_batch = std::ranges::any_of(workloads, seeks);
  if (!plan.seeks_largest_batch) return;
  if (!std::ranges::all_of(workloads, seeks)) {
    throw InputError("only some workloads have the batch max; give it to all, or split the plan");
  }
  if (plan.rules.gate.baseline) throw InputError("--baseline needs fixed batches, not --batch max");
  plan.rules.budget = plan.rules.budget.value_or(kBudget);
}

void check_baseline(const Plan& plan) {
  const Strings names = plan.contender_names();
  const Gate& gate = plan.rules.gate;
  if (!gate.baseline) {
    if (!gate.has_limit()) return;
    throw InputError("--{} needs a --baseline: {}; or, for an earlier run, see mlrace compare",
                     (gate.slower ? option::kFailIfSlower : option::kFailIfLarger).name,
                     enumerate(names, "or"));
  }
  if (!contains(names, *gate.baseline)) {
    throw InputError("--baseline names '{}', which is not in the race; {}", *gate.baseline,
                     suggest(*gate.baseline, names));
  }
  if (names.size() < 2) throw InputError("--baseline needs a second contender; add one to --stack");
}

}  // namespace

std::optional<Task> implied_task(const Options& options) {
  std::optional<Task> implied;  // A later one in the table is more particular.
  for (const TaskDefinition* task : task_definitions()) {
    if (task->is_implied_by(options)) implied = task->traits().id;
  }
  return implied;
}

Gate plan_gate(const Options& options) {
  return {options.text(option::kBaseline), options.percentage(option::kFailIfSlower),
          options.percentage(option::kFailIfLarger)};
}

Plan make_plan(const Options& flags, const Catalogue& catalogue, CpuCount cpus) {
  return make_plan(read_plan_file(flags, catalogue), flags, catalogue, cpus);
}

Plan make_plan(const PlanFile& file, const Options& flags, const Catalogue& catalogue,
               CpuCount cpus) {
  const Options options = file.options.with(flags);
  const std::vector<PlanPart> workloads = select_workloads(file, flags);
  const std::vector<Model> models = plan_models(workloads, file, flags, catalogue);
  std::vector<Case> steps;
  std::vector<Case> cases;
  for (const PlanPart& workload : workloads) {
    Case& step = steps.emplace_back(plan_step(workload.options, default_task_of(workload, models)));
    step.workload = workload.name;
    step.scale = file.scale;
    add_cases(cases, step, workload.options, cpus);
  }
  Plan plan{.models = models,
            .contenders = plan_all_contenders(file, flags, catalogue, steps, models),
            .cases = std::move(cases),
            .rules = plan_rules(options),
            .memory_limit = options.bytes(option::kMemoryLimit),
            .trust_remote_code = options.has(option::kTrustRemoteCode),
            .default_stacks =
                !options.has(option::kStack) ||
                asks_for_all_stacks(file.options.has(option::kStack) ? file.options : flags),
            .study = file.study,
            .chat = options.has(option::kChat),
            .price = options.amount(option::kPrice),
            .tags = options.reading(option::kTag, [&] { return tags_in(options); })};
  mix_precisions(plan, catalogue);
  for (Contender& contender : plan.contenders) {
    contender.has_recipe = std::ranges::all_of(plan.cases, [&](const Case& spec) {
      return contains(catalogue.stack(contender.stack).recipes.tasks, spec.task) &&
             spec.api == Api::low && spec.replicas == 1;
    });
  }
  plan.timeout = options.duration(option::kTimeout).value_or(plan.timeout);
  // 32 bits, which is all that some frameworks' generators take.
  plan.seed = static_cast<std::uint64_t>(
      options.integer(option::kSeed, 0, std::numeric_limits<std::uint32_t>::max()).value_or(0));
  plan_search(plan, workloads);
  plan_tasks(plan, options, catalogue);
  check_plan_file_urls(plan, file, flags);
  check_options_apply(plan, options, workloads);
  options.reading(option::kBaseline, [&] { check_baseline(plan); });
  plan.default_batch = std::ranges::none_of(
      workloads, [](const PlanPart& one) { return one.options.has(option::kBatch); });
  plan.data = plan_data(options, plan);
  if (const auto file = options.text(option::kInputs)) {
    options.reading(option::kInputs, [&] { take_sample_file(plan, *file); });
  }
  return plan;
}

}  // namespace mlrace
