#include "models/description.hpp"

#include "tasks/inputs.hpp"

namespace mlrace {
namespace {

DescribedInput input_in(const Description::Input& told, std::int64_t vocabulary) {
  DescribedInput input{.name = told.name, .shape = told.shape, .vocabulary = vocabulary};
  input.shape.insert(input.shape.begin(), kBatchAxis);
  Json pattern = told.pattern;
  if (told.filling == "ones" || told.filling == "zeros") pattern = {told.filling == "ones" ? 1 : 0};
  if (told.filling == "tokens") {
    input.filling = Filling::tokens;
    input.dtype = "I64";
  } else if (!pattern.empty()) {
    input.filling = Filling::pattern;
    input.pattern = pattern.get<std::vector<double>>();
    if (pattern.front().is_number_integer()) input.dtype = "I64";
  }
  return input;
}

}  // namespace

Signature signature_in(const Description& description) {
  Signature signature{
      .family = description.family,
      .max_tokens = description.max_tokens,
      .takes_lora = description.takes_lora,
      .config = dump_json(description.config),
      .recipe = {.names = inputs_to_feed(description.inputs),
                 .vocab_size = description.vocab_size,
                 .special_tokens = description.special_tokens},
      .parameters = description.parameters,
      .trained_parameters = description.trained_parameters.value_or(description.parameters),
      .decoder = description.decoder,
      .head = description.head,
      .why_no_head = description.why_no_head,
      .outputs = description.outputs};
  InputRecipe& recipe = signature.recipe;
  if (signature.family == Family::encoder) recipe.classifier_width = description.width;
  for (const auto& [key, value] : description.config.items()) {
    if (value.is_number_integer() && value > 0) recipe.extents[key] = value;
  }
  for (const auto& [task, inputs] : description.tasks) {
    std::vector<DescribedInput>& own = recipe.described[Task::named(task)];
    for (const Description::Input& input : inputs) own.push_back(input_in(input, 1));
  }
  for (const Description::Input& input : description.head_inputs)
    recipe.of_whole_model.push_back(input_in(input, recipe.vocab_size));
  if (signature.head)
    signature.head->has_mixed_shapes = !description.head_inputs.at(0).free_axes.empty();
  return signature;
}

}  // namespace mlrace
