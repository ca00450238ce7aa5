#include "tasks/table.hpp"

#include <algorithm>

#include "domain/result.hpp"

namespace mlrace {

const std::vector<const TaskDefinition*>& task_definitions() {
  static const std::vector<const TaskDefinition*> table{
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define MLRACE_TASK(name, workload) &name##_task(),
#include "workloads/tasks.def"
#undef MLRACE_TASK
  };
  return table;
}

std::vector<Task> all_tasks() {
  std::vector<Task> tasks;
  for (const TaskDefinition* definition : task_definitions())
    tasks.push_back(definition->traits().id);
  return tasks;
}

const TaskDefinition& definition_of(const Task& task) {
  static const TaskDefinition foreign({});
  for (const TaskDefinition* definition : task_definitions()) {
    if (definition->traits().id == task) return *definition;
  }
  return foreign;
}

std::string tasks_for_which(const std::function<bool(const TaskDefinition&)>& holds) {
  std::vector<Task> tasks = all_tasks();
  std::erase_if(tasks, [&](const Task& task) { return !holds(definition_of(task)); });
  return enumerate(names_of_all(tasks), "or");
}

Task task_for(ModelPart part) {
  const std::vector<Task> tasks = all_tasks();
  return *std::ranges::find(tasks, part, [](const Task& task) { return traits_of(task).part; });
}

ModelPart largest_part(const Plan& plan, const std::string& model) {
  ModelPart part = ModelPart::backbone;
  for (const Case& spec : plan.cases_of(model)) part = std::max(part, traits_of(spec.task).part);
  return part;
}

Throughput throughput_of(const Case& spec, Seconds step) {
  const TaskDefinition& task = definition_of(spec.task);
  Throughput throughput{.unit = std::string(task.throughput_unit(spec))};
  if (step.count() > 0) throughput.value = task.items_per_step(spec) / step.count();
  return throughput;
}

}  // namespace mlrace
