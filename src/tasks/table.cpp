#include "tasks/table.hpp"

#include <algorithm>

#include "domain/result.hpp"
#include "tasks/classify.hpp"
#include "tasks/forward.hpp"
#include "tasks/generate.hpp"
#include "tasks/lora.hpp"
#include "tasks/predict.hpp"
#include "tasks/serve.hpp"
#include "tasks/train.hpp"

namespace mlrace {

const std::vector<const TaskDefinition*>& task_definitions() {
  static const std::vector<const TaskDefinition*> table{
      &forward_task(), &train_task(), &lora_task(),     &generate_task(),
      &predict_task(), &serve_task(), &classify_task(),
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

Task whole_model_task() {
  const auto runs_whole = [](const TaskDefinition* task) { return task->traits().runs_whole; };
  return (*std::ranges::find_if(task_definitions(), runs_whole))->traits().id;
}

Task prompted_task() {
  const auto takes_prompt = [](const TaskDefinition* task) { return task->traits().takes_prompt; };
  return (*std::ranges::find_if(task_definitions(), takes_prompt))->traits().id;
}

Task served_task() { return serve_task().traits().id; }

bool takes_prompt(const Plan& plan, const std::string& model) {
  return std::ranges::any_of(plan.cases, [&](const Case& spec) {
    return spec.model == model && traits_of(spec.task).takes_prompt;
  });
}

bool is_served(const Plan& plan, const std::optional<std::string>& model) {
  return std::ranges::any_of(plan.cases, [&](const Case& spec) {
    return spec.model == model && traits_of(spec.task).is_served;
  });
}

bool runs_whole(const Plan& plan, const std::string& model) {
  return std::ranges::any_of(plan.cases, [&](const Case& spec) {
    return spec.model == model && traits_of(spec.task).runs_whole;
  });
}

Throughput throughput_of(const Case& spec, Seconds step) {
  const TaskDefinition& task = definition_of(spec.task);
  Throughput throughput{.unit = std::string(task.throughput_unit(spec))};
  if (step.count() > 0) throughput.value = task.items_per_step(spec) / step.count();
  return throughput;
}

}  // namespace mlrace
