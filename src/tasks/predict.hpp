#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

/// A step runs the model that the checkpoint is, with its own head, up to its answers.
const TaskDefinition& predict_task();

}  // namespace mlrace
