#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace mlrace {

/// The descriptor on which a child finds its socket to mlrace.
constexpr int kChannelDescriptor = 3;

/// A program to start, and what it inherits.
struct Command {
  /// The program's path, then its arguments. No shell is involved.
  Strings arguments;
  /// Changes to the inherited environment; an empty optional removes the variable.
  std::map<std::string, std::optional<std::string>> environment;
  /// The CPUs that it may run on; empty for all.
  std::vector<int> cpus;
};

}  // namespace mlrace
