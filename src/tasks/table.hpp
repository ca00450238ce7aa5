#pragma once

#include <vector>

#include "domain/result.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

/// Every task, in the order of the help.
const std::vector<const TaskDefinition*>& task_definitions();
std::vector<Task> all_tasks();

/// A task that only an imported file has gets the defaults.
const TaskDefinition& definition_of(const Task& task);

inline const TaskTraits& traits_of(const Task& task) { return definition_of(task).traits(); }

/// The task whose stacks and exports serve this one: itself, unless it is built on another.
inline Task base_of(const Task& task) { return traits_of(task).built_on.value_or(task); }

/// The task that --data implies.
Task whole_model_task();

/// The task that continues a prompt.
Task prompted_task();
/// The task whose steps are requests to a server.
Task served_task();

/// Whether any of the plan's cases gives this model a prompt.
bool takes_prompt(const Plan& plan, const std::string& model);
/// Whether any of the model's cases needs its head and its processor.
bool runs_whole(const Plan& plan, const std::string& model);
/// The same for one that is served.
bool is_served(const Plan& plan, const std::optional<std::string>& model);

/// The case's throughput, if a step takes this long. It has no value for a step of no time.
Throughput throughput_of(const Case& spec, Seconds step);

}  // namespace mlrace
