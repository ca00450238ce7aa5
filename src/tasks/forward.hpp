#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

/// A step is one pass through the model's backbone, with no gradients.
const TaskDefinition& forward_task();

}  // namespace mlrace
