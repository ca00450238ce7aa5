#include "models/graph_axes.hpp"

#include <algorithm>
#include <set>

#include "formats/element_type.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

bool names_a_batch(const std::string& axis) {
  return mentions_any(axis, {"batch"}) || contains(Strings{"N", "B", "b", "bs"}, axis);
}

bool names_a_length(const std::string& axis) {
  return mentions_any(axis, {"seq", "len", "time", "frame", "token", "num_samples"});
}

// The names of the axes that are the batch. Exporters often make up a name for each first axis.
std::set<std::string> batch_names(const std::vector<GraphInput>& inputs) {
  std::set<std::string> names;
  std::set<std::string> inner;
  for (const GraphInput& input : inputs) {
    if (!input.axes.empty()) inner.insert(input.axes.begin() + 1, input.axes.end());
  }
  for (const GraphInput& input : inputs) {
    const auto named = std::ranges::find_if(input.axes, names_a_batch);
    const std::string first = input.axis_name(0);
    if (named != input.axes.end()) {
      names.insert(*named);
    } else if (!first.empty() && !inner.contains(first) && !names_a_length(first)) {
      names.insert(first);
    }
  }
  return names;
}

// A decoder's cache starts empty, so "past_length + 1" is 1.
std::int64_t extent_without_past(const std::string& axis) {
  const Strings terms = split(axis, '+');
  if (terms.size() < 2) return 0;
  return parse_integer(terms.back()).value_or(kSeqAxis);
}

Shape with_named_axes(const GraphInput& input, const std::set<std::string>& batches) {
  Shape shape = input.shape.value_or(Shape());
  const auto is_batch = [&](const std::string& axis) { return batches.contains(axis); };
  const bool names_its_batch = std::ranges::any_of(input.axes, is_batch);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != kFreeAxis) continue;
    const std::string name = input.axis_name(axis);
    if (names_its_batch ? is_batch(name) : axis == 0 && name.empty()) {
      shape[axis] = kBatchAxis;
    } else if (input.name.starts_with("past_key_values.")) {
      shape[axis] = 0;
    } else if (mentions_any(name, {"past"})) {
      shape[axis] = extent_without_past(name);
    } else {
      shape[axis] = kSeqAxis;
    }
  }
  return shape;
}

// A recurrent state has its layers first, and then the batch.
void find_inner_batch(const GraphInput& input, Shape& shape) {
  if (shape.size() > 2 && shape[0] > 0 && shape[1] == kSeqAxis && input.axis_name(1).empty() &&
      !contains(shape, kBatchAxis)) {
    shape[1] = kBatchAxis;
  }
}

// Four axes, some of them free, are taken for a batch, channels, height and width.
void find_image(const GraphInput& input, Shape& shape) {
  constexpr std::int64_t kChannels = 3;
  const ElementType* type = find_element_type(input.dtype);
  const bool holds_pixels = type == nullptr || !type->is_whole || type->name == "U8";
  if (shape.size() != 4 || !holds_pixels || std::ranges::any_of(input.axes, names_a_length)) return;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] != kSeqAxis) continue;
    shape[axis] = mentions_any(input.axis_name(axis), {"channel"}) ? kChannels : kImageAxis;
  }
  if (std::ranges::count(shape, kImageAxis) == 3) shape[1] = kChannels;
}

}  // namespace

bool mentions_any(const std::string& name, const Strings& words) {
  const std::string text = lowercase(name);
  return std::ranges::any_of(
      words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
}

std::vector<Shape> assign_axes(const std::vector<GraphInput>& inputs) {
  const std::set<std::string> batches = batch_names(inputs);
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const GraphInput& input : inputs) shapes.push_back(with_named_axes(input, batches));
  const bool has_batch =
      std::ranges::any_of(shapes, [](const Shape& shape) { return contains(shape, kBatchAxis); });
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (has_batch) find_inner_batch(inputs[index], shapes[index]);
    find_image(inputs[index], shapes[index]);
  }
  return shapes;
}

}  // namespace mlrace
