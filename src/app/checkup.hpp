#pragma once

#include "app/context.hpp"
#include "machine/hazards.hpp"

namespace mlrace {

/// What `doctor` finds.
struct Checkup {
  Machine machine;
  std::string vector_instructions;
  std::optional<Path> compiler;
  std::optional<std::string> why_no_gpu;
  std::vector<Ceiling> ceilings;
  std::vector<Hazard> hazards;
};

/// Examines the machine, and keeps its ceilings for later runs. Throws Error.
Checkup check_machine(const Context& context);

}  // namespace mlrace
