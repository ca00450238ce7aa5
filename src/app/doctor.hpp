#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/hazards.hpp"
#include "run/context.hpp"

namespace mlrace {

/// What `doctor` finds.
struct MachineReport {
  Machine machine;
  std::string vector_instructions;
  std::optional<Path> compiler;
  std::optional<std::string> why_no_gpu;
  std::vector<Ceiling> ceilings;
  std::size_t kept_ceilings = 0;  ///< How many of them later runs will use.
  std::vector<Hazard> hazards;
};

/// Examines the machine, and keeps its ceilings for later runs. Throws Error.
MachineReport check_machine(const Context& context);

}  // namespace mlrace
