#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/input_recipe.hpp"
#include "domain/model.hpp"
#include "formats/tensor_file.hpp"

namespace mlrace {

/// An input as a graph declares it.
struct GraphInput {
  std::string name;
  std::optional<Shape> shape;  ///< With the batch first, and -1 for a free extent.
  bool is_whole = false;
};

/// What to feed a graph.
struct GraphInputs {
  std::vector<DescribedInput> described;
  std::optional<int> fixed_batch;
  std::optional<int> image_size;  ///< Set if the graph leaves the size of its images free.
};

/// From the model's --feed, or else from what the graph declares. Throws InputError if neither
/// tells enough, and Failure for an input without a batch.
GraphInputs plan_graph_inputs(const Model& model, const std::vector<GraphInput>& declared);

}  // namespace mlrace
