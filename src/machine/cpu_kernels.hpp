#pragma once

#include <cstddef>
#include <span>

namespace mlrace {

// Each runs the widest vector instructions that this CPU has, and returns a value that depends on
// all of its work, so that none can be optimised away.

/// How many operations a kernel did, and what they came to.
struct Arithmetic {
  double flops = 0;
  float result = 0;
};

/// Multiplies and adds in registers, `passes` times over.
Arithmetic multiply_add(std::size_t passes);
/// Reads all of `values` once.
float add_up(std::span<const float> values);

}  // namespace mlrace
