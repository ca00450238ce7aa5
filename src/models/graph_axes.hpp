#pragma once

#include <vector>

#include "models/graph_reader.hpp"

namespace mlrace {

/// Stands in a shape for the height or the width of an image.
constexpr std::int64_t kImageAxis = -3;

/// The shape of each input, in which every free axis has become kBatchAxis, kSeqAxis, kImageAxis or
/// a number. It goes by the axes' names, and else by their places. Every input must have a shape.
std::vector<Shape> assign_axes(const std::vector<GraphInput>& inputs);

/// Whether `name` holds any of the `words`, in any letter case.
bool mentions_any(const std::string& name, const Strings& words);

}  // namespace mlrace
