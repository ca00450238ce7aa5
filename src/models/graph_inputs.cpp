#include "models/graph_inputs.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "formats/element_type.hpp"
#include "models/graph_axes.hpp"
#include "models/graph_examples.hpp"
#include "models/graph_feed.hpp"

namespace mlrace {
namespace {

constexpr int kDefaultImageSize = 224;
constexpr std::int64_t kSafeVocabulary = 64;  // Nearly every model has this many tokens.

// A sequence travels as the tensors NAME[0], NAME[1] and so on.
std::vector<GraphInput> without_sequences(const std::vector<GraphInput>& inputs,
                                          const std::vector<GraphExample>& examples) {
  constexpr std::ptrdiff_t kUsualLength = 2;
  std::vector<GraphInput> tensors;
  for (const GraphInput& input : inputs) {
    if (!input.is_sequence) {
      tensors.push_back(input);
      continue;
    }
    const auto given = std::ranges::count_if(examples, [&](const GraphExample& example) {
      return example.name.starts_with(input.name + "[");
    });
    for (std::ptrdiff_t index = 0; index < (given > 0 ? given : kUsualLength); ++index) {
      tensors.emplace_back(input).name = fmt::format("{}[{}]", input.name, index);
    }
  }
  return tensors;
}

std::vector<GraphInput> list_inputs(const Model& model,
                                    const std::optional<std::vector<GraphInput>>& declared,
                                    const std::vector<GraphExample>& examples) {
  std::vector<GraphInput> inputs = declared.value_or(std::vector<GraphInput>());
  if (!model.feed.empty()) {
    inputs = inputs_of_feed(model, inputs);
  } else if (!declared) {
    if (examples.empty()) ask_for_feed(model, "its inputs");
    for (const GraphExample& example : examples) inputs.push_back({.name = example.name});
  }
  return without_sequences(inputs, examples);
}

// A few floats beside the real input, such as a voice's speed. Zero or less is seldom valid.
bool holds_settings(const Shape& shape) {
  constexpr std::int64_t kMostSettings = 4;
  return shape.empty() || (shape.size() == 1 && shape[0] > 0 && shape[0] <= kMostSettings);
}

DescribedInput made_up_input(const GraphInput& input, const Shape& shape, bool is_alone) {
  constexpr std::int64_t kWordLength = 5;
  const ElementType* type = find_element_type(input.dtype);
  const bool is_whole = type != nullptr && type->is_whole;
  DescribedInput made{.name = input.name, .shape = shape, .dtype = is_whole ? "I64" : "F32"};
  if (input.is_exact && type != nullptr) made.dtype = input.dtype;
  const auto fill_with = [&](double value) {
    made.filling = Filling::pattern;
    made.pattern = {value};
  };

  if (input.dtype == kTextType) {
    made.dtype = "U8";
    made.filling = Filling::letters;
    made.shape.push_back(kWordLength);
  } else if (mentions_any(input.name, {"mask"})) {
    fill_with(1);
  } else if (!is_whole) {
    made.filling = !is_alone && holds_settings(shape) ? Filling::setting : Filling::noise;
  } else if (mentions_any(input.name, {"type", "segment", "beam_idx", "use_cache_branch"})) {
    fill_with(0);
  } else if (mentions_any(input.name, {"length", "_len"})) {
    made.filling = Filling::length;
  } else {
    made.filling = Filling::tokens;
    const std::int64_t most = input.dtype == "BOOL" ? 2 : kSafeVocabulary;
    made.vocabulary = std::clamp<std::int64_t>(input.rows.value_or(most), 1, most);
  }
  return made;
}

// The extents that the user's tensors have along the graph's free axes.
struct ExampleExtents {
  std::set<std::int64_t> batches;
  std::optional<std::int64_t> seq;

  void add(const Shape& axes, const Shape& given) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis] == kBatchAxis) batches.insert(given[axis]);
      if (axes[axis] == kSeqAxis && !seq) seq = given[axis];
    }
  }

  // If the tensors disagree on it, what looked like a batch is none.
  [[nodiscard]] bool has_batch() const { return batches.size() == 1 && *batches.begin() > 0; }
};

DescribedInput example_input(const GraphInput& input, const Shape& axes,
                             const GraphExample& example, bool has_batch) {
  Shape shape = example.tensor.shape;
  const auto batch = std::ranges::find(axes, kBatchAxis);
  if (has_batch && batch != axes.end()) {
    shape[static_cast<std::size_t>(batch - axes.begin())] = kBatchAxis;
  }
  const bool converts = input.is_exact && find_element_type(input.dtype) != nullptr;
  return {.name = input.name,
          .shape = shape,
          .dtype = converts ? input.dtype : example.tensor.dtype,
          .filling = Filling::example,
          .example = example.name};
}

// A made-up input must go with the user's own.
void follow_examples(DescribedInput& input, const ExampleExtents& extents) {
  if (!extents.seq) return;
  std::ranges::replace(input.shape, kSeqAxis, *extents.seq);
  if (input.filling != Filling::length) return;
  input.filling = Filling::pattern;
  input.pattern = {static_cast<double>(*extents.seq)};
}

int as_batch(std::int64_t extent) {
  return static_cast<int>(std::clamp<std::int64_t>(extent, 1, std::numeric_limits<int>::max()));
}

// The first extent of the first input that has one, unless some input takes any batch.
std::optional<int> fixed_batch_of(const std::vector<DescribedInput>& inputs) {
  std::optional<int> batch;
  for (const DescribedInput& input : inputs) {
    if (contains(input.shape, kBatchAxis)) return std::nullopt;
    if (!batch && !input.shape.empty()) batch = as_batch(input.shape.front());
  }
  return batch.value_or(1);
}

}  // namespace

GraphInputs plan_graph_inputs(const Model& model,
                              const std::optional<std::vector<GraphInput>>& declared,
                              const std::optional<Path>& examples) {
  const std::vector<GraphExample> given = read_examples(examples);
  std::vector<GraphInput> inputs = list_inputs(model, declared, given);
  const std::map<std::string, GraphExample> matched = match_examples(given, inputs);
  for (GraphInput& input : inputs) {
    if (input.shape) continue;
    if (const auto example = matched.find(input.name); example != matched.end()) {
      input.shape = Shape(example->second.tensor.shape.size(), kFreeAxis);
    } else if (input.is_sequence) {  // Its tensors may differ in shape, so few graphs declare one.
      input.shape = {kFreeAxis};
      input.axes = {"length"};
    } else {
      shape_by_name(model, input);
    }
  }
  const std::vector<Shape> shapes = assign_axes(inputs);
  ExampleExtents extents;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto example = matched.find(inputs[index].name);
    if (example != matched.end()) extents.add(shapes[index], example->second.tensor.shape);
  }

  GraphInputs plan;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const GraphInput& input = inputs[index];
    if (const auto example = matched.find(input.name); example != matched.end()) {
      plan.described.push_back(
          example_input(input, shapes[index], example->second, extents.has_batch()));
      continue;
    }
    DescribedInput made = made_up_input(input, shapes[index], inputs.size() == 1);
    follow_examples(made, extents);
    if (contains(made.shape, kImageAxis)) {
      plan.image_size = model.image_size.value_or(kDefaultImageSize);
      std::ranges::replace(made.shape, kImageAxis, std::int64_t{*plan.image_size});
    }
    plan.is_guesswork = true;
    plan.described.push_back(std::move(made));
  }
  plan.fixed_batch = fixed_batch_of(plan.described);
  if (extents.has_batch()) plan.example_batch = as_batch(*extents.batches.begin());
  return plan;
}

DescribedInput prompt_of(const GraphInputs& inputs) {
  const auto declared = std::ranges::find(inputs.described, "input_ids", &DescribedInput::name);
  if (declared != inputs.described.end()) return *declared;
  return {.name = "input_ids",
          .shape = {kBatchAxis, kSeqAxis},
          .dtype = "I64",
          .filling = Filling::tokens,
          .vocabulary = kSafeVocabulary};
}

}  // namespace mlrace
