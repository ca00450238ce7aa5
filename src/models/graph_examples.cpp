#include "models/graph_examples.hpp"

#include <algorithm>

#include "formats/element_type.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

const GraphInput& input_for(const std::string& name, const std::vector<GraphInput>& inputs) {
  constexpr std::string_view kUnnamed = "arr_";  // As numpy.savez calls them.
  constexpr std::size_t kLongestList = 300;
  Strings names;
  for (const GraphInput& input : inputs) names.push_back(input.name);
  for (const std::string& spelling : {name, name + ":0"}) {
    const auto found = std::ranges::find(inputs, spelling, &GraphInput::name);
    if (found != inputs.end()) return *found;
  }
  if (name.starts_with(kUnnamed)) {
    const auto place = parse_integer(name.substr(kUnnamed.size())).value_or(-1);
    if (place >= 0 && place < std::ssize(inputs)) return inputs[static_cast<std::size_t>(place)];
  }
  throw InputError("--inputs has a tensor '{}', but the graph takes {}; rename it or leave it out",
                   name, names.empty() ? "no inputs" : shorten(enumerate(names), kLongestList));
}

// "Nx3x224x224".
std::string format_declared(const Shape& shape) {
  Strings extents;
  for (const std::int64_t extent : shape) {
    extents.push_back(extent == kFreeAxis ? "N" : std::to_string(extent));
  }
  return shape.empty() ? format_shape(shape) : join(extents, "x");
}

void check_example(const GraphExample& example, const GraphInput& input) {
  const ElementType* given = find_element_type(example.tensor.dtype);
  const ElementType* taken = find_element_type(input.dtype);
  Shape shape = example.tensor.shape;
  const bool takes_text = input.dtype == kTextType;
  if (given == nullptr || (taken != nullptr && taken->is_whole && !given->is_whole) ||
      (takes_text && (given->name != "U8" || shape.empty()))) {
    throw InputError("--inputs has '{}' as {}, but the graph takes {}; save it as that",
                     example.name, example.tensor.dtype, takes_text ? "strings" : input.dtype);
  }
  if (takes_text) shape.pop_back();
  const auto fits = [](std::int64_t extent, std::int64_t declared) {
    return declared == kFreeAxis || declared == extent;
  };
  if (input.shape && !std::ranges::equal(shape, *input.shape, fits)) {
    throw InputError("--inputs has '{}' as {}, but the graph takes {}; reshape it", example.name,
                     format_shape(shape), format_declared(*input.shape));
  }
}

}  // namespace

std::vector<GraphExample> read_examples(const std::optional<Path>& file) {
  std::vector<GraphExample> examples;
  if (!file) return examples;
  try {
    const TensorFile tensors(*file);
    for (const std::string& name : names_in_order(tensors)) {
      examples.push_back({name, tensors.tensors().at(name)});
    }
  } catch (const Error& error) {
    throw InputError("{}; save it again", error.what());
  }
  if (examples.empty()) throw InputError("--inputs holds no tensors; save some, or drop it");
  return examples;
}

std::map<std::string, GraphExample> match_examples(const std::vector<GraphExample>& examples,
                                                   const std::vector<GraphInput>& inputs) {
  std::map<std::string, GraphExample> matched;
  for (const GraphExample& example : examples) {
    const GraphInput& input = input_for(example.name, inputs);
    check_example(example, input);
    if (const auto [earlier, is_new] = matched.emplace(input.name, example); !is_new) {
      throw InputError("--inputs has both '{}' and '{}' for the input '{}'; leave one out",
                       earlier->second.name, example.name, input.name);
    }
  }
  return matched;
}

}  // namespace mlrace
