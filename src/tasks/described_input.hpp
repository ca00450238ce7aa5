#pragma once

#include "domain/input_recipe.hpp"
#include "tasks/input_writer.hpp"

namespace mlrace {

/// The input's shape, with the case's batch and sequence filled in.
Shape shape_in_case(const DescribedInput& input, const Case& spec);

/// Fills the input as it describes. Throws Error if the user's tensors cannot be read.
void add_described(InputWriter& writer, const DescribedInput& input);

}  // namespace mlrace
