#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/graph_reader.hpp"

namespace mlrace {

/// A tensor that the user gave for one of a graph's inputs.
struct GraphExample {
  std::string name;  ///< In its file.
  TensorInfo tensor;
};

/// The tensors of --inputs, in the order of their file; none without a file. Throws InputError.
std::vector<GraphExample> read_examples(const std::optional<Path>& file);

/// The examples by the names of their inputs. They match by name, or by order if numpy named them.
/// Throws InputError if one has no input, or another shape or kind of type than its input.
std::map<std::string, GraphExample> match_examples(const std::vector<GraphExample>& examples,
                                                   const std::vector<GraphInput>& inputs);

}  // namespace mlrace
