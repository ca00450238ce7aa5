#pragma once

#include <optional>
#include <vector>

#include "domain/task.hpp"

namespace mlrace {

/// What a worker says in its greeting that it can do. What it leaves unsaid is empty.
struct Capabilities {
  std::optional<std::vector<Task>> tasks;
  std::optional<bool> replicas;
};

}  // namespace mlrace
