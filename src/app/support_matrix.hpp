#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/task.hpp"
#include "run/context.hpp"
#include "support/options.hpp"

namespace mlrace {

/// Which tasks each built-in stack can do with one model.
struct SupportMatrix {
  struct Row {
    const Stack* stack = nullptr;
    /// For each of `tasks`: why the stack cannot do it, or empty if it can.
    std::vector<std::optional<std::string>> reasons_against;
  };

  std::string model_type;
  std::vector<Task> tasks;
  std::vector<Row> rows;
};

/// For the one model in `options`, from its config and the catalogue. Throws Error.
SupportMatrix find_support_matrix(Options options, const Context& context);

}  // namespace mlrace
