#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace mlrace {

/// Only a step that trains has more than the main one.
enum class Pass { main, backward, optimizer };
constexpr auto names_of(Pass /*tag*/) {
  using enum Pass;
  return std::to_array<EnumName<Pass>>(
      {{main, "main"}, {backward, "backward"}, {optimizer, "optimizer"}});
}

/// Which call of a step is meant: all of it, or in generation the call for one token.
enum class Extent { whole, first_token };

/// One run of a kernel, as its runtime's profiler saw it.
struct OperatorRun {
  std::string name;
  Strings scopes;  ///< Where in the model it comes from, in the runtime's words.
  Pass pass = Pass::main;
  std::optional<std::chrono::nanoseconds> start;
  std::chrono::nanoseconds time{};
  bool is_fallback = false;  ///< Whether the runtime has a faster kernel for other cases.
};

/// One call under the profiler.
struct CallProfile {
  std::chrono::nanoseconds wall{};
  std::vector<OperatorRun> operators;
};

/// A module of the reference model, and what it does itself in one call, apart from its children.
struct ModuleWork {
  std::string path;
  std::string class_name;
  Strings operators;
  double flops = 0;
  double backward_flops = 0;
  double weight_bytes = 0;  ///< That its products read.
};

// These read what docs/protocol.md describes. They throw Json::exception.
std::vector<OperatorRun> read_operators(const Path& file);
std::vector<ModuleWork> read_outline(const Json& modules);

}  // namespace mlrace
