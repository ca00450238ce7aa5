#pragma once

#include "machine/topology.hpp"

namespace mlrace {

// Both start threads, so the program must start no Child afterwards. Both throw Error.

/// On all the CPUs at once.
Ceiling measure_cpu(const Topology& topology);
/// Of the card `cuda:index`.
Ceiling measure_gpu(const Topology& topology, std::size_t index);

/// The widest vector instructions that this CPU has, such as "AVX2".
std::string vector_instructions();

}  // namespace mlrace
