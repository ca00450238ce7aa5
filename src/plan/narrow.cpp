#include "plan/narrow.hpp"

#include <algorithm>

#include "plan/contenders.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {
namespace {

using PlanParts = std::vector<PlanPart>;

// As typed: a misspelt one is refused later, with the choices.
Task task_of(const Options& options) {
  const auto name = options.text(option::kTask);
  return name ? Task::named(lowercase(trim(*name))) : Task();
}

void require_listed(std::string_view what, const Strings& asked, Strings listed) {
  std::ranges::sort(listed);
  listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  for (const std::string& name : asked) {
    if (!listed.empty() && !contains(listed, name)) {
      throw InputError("the plan has no {} '{}'; {}", what, name, suggest(name, listed));
    }
  }
}

void select_models(PlanParts& workloads, const Strings& asked) {
  if (asked.empty()) return;
  Strings listed;
  for (const auto& [name, options] : workloads) {
    listed.insert(listed.end(), options.models.begin(), options.models.end());
  }
  require_listed("model", asked, listed);
  for (auto& [name, options] : workloads) {
    if (listed.empty()) options.models = asked;
    std::erase_if(options.models,
                  [&](const std::string& model) { return !contains(asked, model); });
  }
  std::erase_if(workloads, [](const PlanPart& one) { return one.options.models.empty(); });
}

void select_task(PlanParts& workloads, const Options& flags) {
  const auto names_a_task = [](const PlanPart& one) { return one.options.has(option::kTask); };
  if (!flags.has(option::kTask) || std::ranges::none_of(workloads, names_a_task)) return;
  Strings listed;
  for (const PlanPart& workload : workloads) listed.push_back(task_of(workload.options).name());
  require_listed("task", {task_of(flags).name()}, listed);
  std::erase_if(workloads,
                [&](const PlanPart& one) { return task_of(one.options) != task_of(flags); });
}

// An option for the whole run is meant for the workloads that can take it, if there are any.
void drop_what_does_not_apply(PlanParts& workloads, const PlanParts& listed) {
  const auto keep_for = [&](const OptionSpec& flag, const auto& suits) {
    const auto takes_it = [&](const PlanPart& one) { return suits(task_of(one.options)); };
    if (listed.size() < 2 || std::ranges::none_of(listed, takes_it)) return;
    for (PlanPart& workload : workloads) {
      if (!takes_it(workload)) workload.options.erase(flag);
    }
  };
  for (const Task& owner : all_tasks()) {
    for (const TaskParameter& parameter : traits_of(owner).parameters) {
      keep_for(option_for(parameter), [&](const Task& task) { return task == owner; });
    }
  }
  keep_for(option::kApi, [](const Task& task) { return traits_of(task).takes_api; });
}

bool answers_to(const Contender& contender, const std::string& word, const Catalogue& catalogue) {
  return contender.stack == lowercase(word) ||
         contains(catalogue.stack(contender.stack).aliases, lowercase(word));
}

}  // namespace

PlanParts select_workloads(const PlanFile& file, const Options& flags) {
  PlanParts listed = file.workloads.empty() ? PlanParts(1) : file.workloads;
  for (PlanPart& workload : listed) workload.options = file.options.with(workload.options);
  PlanParts workloads = listed;
  select_models(workloads, flags.models);
  select_task(workloads, flags);
  Options replacing = flags;
  replacing.models.clear();
  for (PlanPart& workload : workloads) workload.options = workload.options.with(replacing);
  drop_what_does_not_apply(workloads, listed);
  return workloads;
}

std::vector<Contender> select_contenders(std::vector<Contender> contenders, const Options& flags,
                                         const Catalogue& catalogue) {
  if (!flags.has(option::kStack) || asks_for_all_stacks(flags)) return contenders;
  Strings names;
  for (const Contender& contender : contenders) names.push_back(contender.name);
  Strings kept;
  for (const std::string& word : split(join(flags.all(option::kStack), ","), ',')) {
    const std::size_t before = kept.size();
    for (const Contender& contender : contenders) {
      if (contains(names, word) ? contender.name == word : answers_to(contender, word, catalogue)) {
        kept.push_back(contender.name);
      }
    }
    if (kept.size() == before) require_listed("stack", {word}, names);
  }
  if (kept.empty()) throw InputError("--stack is empty; the plan has {}", enumerate(names));
  std::erase_if(contenders, [&](const Contender& one) { return !contains(kept, one.name); });
  return contenders;
}

}  // namespace mlrace
