#include "models/graph_feed.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

bool names_tokens(const std::string& name) {
  return name.ends_with("ids") || name.ends_with("mask");
}

// `text` is "3x224x224" or "seqx80", and leaves out the batch.
void take_shape(GraphInput& input, const std::string& text) {
  constexpr std::int64_t kMostExtent = 1 << 24;
  Shape shape{kFreeAxis};
  input.axes = {"batch"};
  for (const std::string& word : split(lowercase(text), 'x')) {
    const std::int64_t extent = parse_integer(word).value_or(0);
    if (word != "seq" && (extent < 1 || extent > kMostExtent)) {
      throw InputError("--feed cannot have the shape '{}'; write one such as 3x224x224 or seqx80",
                       text);
    }
    shape.push_back(word == "seq" ? kFreeAxis : extent);
    input.axes.emplace_back(word == "seq" ? "seq" : "");
  }
  input.shape = shape;
  if (input.dtype.empty() && names_tokens(input.name)) input.dtype = "I64";
}

}  // namespace

std::vector<GraphInput> inputs_of_feed(const Model& model,
                                       const std::vector<GraphInput>& declared) {
  std::vector<GraphInput> inputs;
  for (const std::string& entry : model.feed) {
    const std::size_t at = entry.find('=');
    const std::string name(trim(entry.substr(0, at)));
    const auto known = std::ranges::find(declared, name, &GraphInput::name);
    inputs.push_back(known == declared.end() ? GraphInput{.name = name} : *known);
    if (at != std::string::npos) take_shape(inputs.back(), entry.substr(at + 1));
  }
  return inputs;
}

void shape_by_name(const Model& model, GraphInput& input) {
  if (names_tokens(input.name)) {
    take_shape(input, "seq");
  } else if (input.name == "pixel_values") {
    input.shape = {kFreeAxis, 3, kFreeAxis, kFreeAxis};
  } else {
    ask_for_feed(model, fmt::format("the shapes of its inputs, such as '{}'", input.name));
  }
}

void ask_for_feed(const Model& model, const std::string& unknown) {
  throw InputError(
      "{} does not tell {}; list them in order, as in --feed input_ids,attention_mask or --feed "
      "image=3x224x224, or give examples with --inputs FILE.npz",
      model.name, unknown);
}

}  // namespace mlrace
