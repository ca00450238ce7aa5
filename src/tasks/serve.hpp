#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

/// A step is one request to a server under load, for a completion or an embedding.
const TaskDefinition& serve_task();

}  // namespace mlrace
