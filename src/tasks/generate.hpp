#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

/// A step continues a prompt greedily, by a fixed number of tokens.
const TaskDefinition& generate_task();

}  // namespace mlrace
