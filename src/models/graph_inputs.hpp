#pragma once

#include <optional>
#include <vector>

#include "domain/input_recipe.hpp"
#include "domain/model.hpp"
#include "models/graph_reader.hpp"

namespace mlrace {

/// What to feed a graph.
struct GraphInputs {
  std::vector<DescribedInput> described;
  std::optional<int> fixed_batch;    ///< Set if no input has a free batch.
  std::optional<int> example_batch;  ///< That of the user's tensors, if it is free.
  std::optional<int> image_size;     ///< Set if the graph leaves the size of its images free.
  bool is_guesswork = false;         ///< Whether any values are drawn without knowing their range.
};

/// From what the graph has `declared`, the model's --feed, and the user's `examples`, a safetensors
/// file. Throws InputError if they do not tell enough, or contradict one another.
GraphInputs plan_graph_inputs(const Model& model,
                              const std::optional<std::vector<GraphInput>>& declared,
                              const std::optional<Path>& examples);

/// The tokens that a graph generates from: its `input_ids`, or else tokens that any model has.
DescribedInput prompt_of(const GraphInputs& inputs);

}  // namespace mlrace
