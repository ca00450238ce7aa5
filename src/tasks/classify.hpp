#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

/// A step is a forward pass to the class scores of the seeded classifier that `train` trains.
const TaskDefinition& classify_task();

}  // namespace mlrace
