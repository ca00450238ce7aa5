#pragma once

#include <optional>
#include <vector>

#include "domain/model.hpp"
#include "models/graph_reader.hpp"

namespace mlrace {

/// The inputs that --feed lists, with what the graph has `declared` of each. Throws InputError.
std::vector<GraphInput> inputs_of_feed(const Model& model, const std::vector<GraphInput>& declared);

/// Gives an input the shape and type that its name has by the custom of transformers. Throws
/// InputError if the name tells nothing.
void shape_by_name(const Model& model, GraphInput& input);

/// Throws the InputError for a graph that does not tell `unknown`.
[[noreturn]] void ask_for_feed(const Model& model, const std::string& unknown);

}  // namespace mlrace
