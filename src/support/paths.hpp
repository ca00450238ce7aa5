#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace mlrace {

/// Where mlrace finds its own files and keeps its state.
struct Paths {
  Path data;     ///< The catalogue, presets, pins and the Python worker.
  Path libexec;  ///< Native workers.
  Path store;    ///< The SQLite file.
  Path cache;    ///< Environments, derived checkpoints, exports and compiled code.
  Path scratch;  ///< Tensors on their way to and from workers.
  Path timing_lock;
  Path ceilings;  ///< What `doctor` last measured.
  Path prefix;    ///< Holds the headers and libraries that workers are built with.

  /// The paths for the program at `executable`, given MLRACE_* and the XDG variables.
  static Paths locate(const Path& executable);
};

/// The variable's value, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// The first executable called `name` on PATH.
std::optional<Path> find_program(std::string_view name);
/// The C++ compiler that CXX names, or else the usual one.
std::optional<Path> find_compiler();

}  // namespace mlrace
