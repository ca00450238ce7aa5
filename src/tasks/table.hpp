#pragma once

#include <vector>

#include "domain/result.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define MLRACE_TASK(name, workload) const TaskDefinition& name##_task();
#include <functional>

#include "workloads/tasks.def"
#undef MLRACE_TASK

/// Every task, in the order of the help.
const std::vector<const TaskDefinition*>& task_definitions();
std::vector<Task> all_tasks();

/// A task that only an imported file has gets the defaults.
const TaskDefinition& definition_of(const Task& task);

inline const TaskTraits& traits_of(const Task& task) { return definition_of(task).traits(); }

/// The task whose stacks and exports serve this one: itself, unless it is built on another.
inline Task base_of(const Task& task) { return traits_of(task).built_on.value_or(task); }

/// The names of the tasks for which `holds(definition)`, as in "train or lora".
std::string tasks_for_which(const std::function<bool(const TaskDefinition&)>& holds);

/// The first task that runs this part of a model.
Task task_for(ModelPart part);

/// The most of the model that any of its cases runs.
ModelPart largest_part(const Plan& plan, const std::string& model);

/// The case's throughput, if a step takes this long. It has no value for a step of no time.
Throughput throughput_of(const Case& spec, Seconds step);

}  // namespace mlrace
