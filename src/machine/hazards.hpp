#pragma once

#include "domain/precision.hpp"
#include "machine/topology.hpp"

namespace mlrace {

/// Something that would spoil a measurement.
struct Hazard {
  std::string what;
  std::string remedy;
};

/// What the kernel's settings below `root`, the variables and the cards show. It takes half a
/// second, to see how busy the machine is.
std::vector<Hazard> find_hazards(const Topology& topology, const Path& root = "/");

/// Whether the CPU that `cpuinfo` describes computes in this precision only by converting.
bool lacks_instructions_for(const Precision& precision, const std::string& cpuinfo);

}  // namespace mlrace
