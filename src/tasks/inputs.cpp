#include "tasks/inputs.hpp"

#include <algorithm>
#include <span>

#include "formats/tensor_file.hpp"
#include "tasks/described_input.hpp"
#include "tasks/input_writer.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {
namespace {

enum class Content { tokens, mask, zeros, noise };

// "seq", or a key of the model's config with its value where the config has none.
struct Axis {
  std::string key;
  std::int64_t otherwise = 1;
  std::int64_t factor = 1;
};

struct InputKind {
  std::string name;
  Content content;
  std::vector<Axis> axes;  // After the batch.
  Strings beside;          // The main inputs that it goes with; empty if it is one itself.
};

// The one description of each kind of input. Adapters pass them on by name.
const std::vector<InputKind>& input_kinds() {
  static const std::vector<InputKind> kinds{
      {"input_ids", Content::tokens, {{"seq"}}},
      {"pixel_values",
       Content::noise,
       {{"num_channels", 3}, {"image_size", 224}, {"image_size", 224}}},
      {"input_features", Content::noise, {{"num_mel_bins", 80}, {"max_source_positions", 1500, 2}}},
      {"attention_mask", Content::mask, {{"seq"}}, {"input_ids"}},
      {"token_type_ids", Content::zeros, {{"seq"}}, {"input_ids"}},
      {"decoder_input_ids", Content::tokens, {{"seq"}}, {"input_ids", "input_features"}},
  };
  return kinds;
}

std::vector<InputKind> kinds_for(const InputRecipe& recipe, const Case& spec) {
  const Strings names = definition_of(spec.task).named_inputs(recipe);
  std::vector<InputKind> kinds = input_kinds();
  std::erase_if(kinds, [&](const InputKind& kind) { return !contains(names, kind.name); });
  return kinds;
}

std::int64_t extent_of(const Axis& axis, const InputRecipe& recipe, const Case& spec) {
  if (axis.key == "seq") return spec.seq.value_or(kDefaultSeq);
  const auto found = recipe.extents.find(axis.key);
  return axis.factor * (found == recipe.extents.end() ? axis.otherwise : found->second);
}

Shape shape_of(const InputKind& kind, const InputRecipe& recipe, const Case& spec) {
  Shape shape{spec.batch};
  for (const Axis& axis : kind.axes) shape.push_back(extent_of(axis, recipe, spec));
  return shape;
}

void add_input(InputWriter& writer, const InputKind& kind) {
  const Shape shape = shape_of(kind, writer.recipe(), writer.spec());
  const TokenBatch& tokens = writer.tokens();
  switch (kind.content) {
    case Content::tokens:
      writer.add(kind.name, shape, tokens.ids);
      break;
    case Content::mask:
      writer.add(kind.name, shape, tokens.mask);
      break;
    case Content::zeros:
      writer.add(kind.name, shape, Tokens(tokens.ids.size()));
      break;
    case Content::noise:
      writer.add_noise(kind.name, shape, ValueRange().spread);
      break;
  }
}

}  // namespace

Strings known_inputs() {
  Strings names;
  for (const InputKind& kind : input_kinds()) names.push_back(kind.name);
  return names;
}

Strings inputs_to_feed(const Strings& accepted) {
  Strings names;
  for (const InputKind& kind : input_kinds()) {
    const bool fits = names.empty() ? kind.beside.empty() : contains(kind.beside, names.front());
    if (fits && contains(accepted, kind.name)) names.push_back(kind.name);
  }
  return names;
}

Case fit_to_inputs(Case spec, const InputRecipe& recipe) {
  bool has_seq = false;
  for (const InputKind& kind : kinds_for(recipe, spec)) {
    for (const Axis& axis : kind.axes) {
      has_seq = has_seq || axis.key == "seq";
      if (axis.key == "image_size") spec.image_size = extent_of(axis, recipe, spec);
    }
  }
  for (const auto& [task, inputs] : recipe.described) {
    for (const DescribedInput& input : inputs)
      has_seq = has_seq || std::ranges::count(input.shape, kSeqAxis) > 0;
    if (recipe.extents.contains("image_size")) spec.image_size = recipe.extents.at("image_size");
  }
  for (const DescribedInput& input : definition_of(spec.task).described_inputs(recipe))
    has_seq = has_seq || contains(input.shape, kSeqAxis);
  if (!has_seq) spec.seq.reset();
  return spec;
}

double count_input_values(const InputRecipe& recipe, const Case& spec) {
  double count = 0;
  for (const InputKind& kind : kinds_for(recipe, spec)) {
    count += elements_of<double>(shape_of(kind, recipe, spec));
  }
  for (const DescribedInput& input : definition_of(spec.task).described_inputs(recipe)) {
    count += elements_of<double>(shape_in_case(input, spec));
  }
  return count;
}

void write_inputs(const InputRecipe& recipe, const Case& spec, const Path& file) {
  if (recipe.write_own) {
    recipe.write_own(spec, file);
    return;
  }
  const TaskDefinition& task = definition_of(spec.task);
  InputWriter writer(recipe, spec,
                     task.text(recipe, static_cast<std::size_t>(spec.batch),
                               static_cast<std::size_t>(spec.seq.value_or(0))));
  for (const InputKind& kind : kinds_for(recipe, spec)) add_input(writer, kind);
  for (const DescribedInput& input : task.described_inputs(recipe)) add_described(writer, input);
  task.add_inputs(writer);
  writer.write(file);
}

}  // namespace mlrace
