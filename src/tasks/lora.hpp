#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

/// A step trains low-rank adapters on the attention's query and value, and leaves the rest frozen.
const TaskDefinition& lora_task();

}  // namespace mlrace
