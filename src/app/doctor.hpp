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
  std::optional<std::string> why_only_fp32;  ///< Where a device has units for less.
};

/// Examines the machine, and keeps its ceilings for later runs. Those below fp32 are measured
/// with the PyTorch of `python`, or else with mlrace's own if that is installed. Throws Error.
MachineReport check_machine(const std::optional<Path>& python, const Context& context);

}  // namespace mlrace
