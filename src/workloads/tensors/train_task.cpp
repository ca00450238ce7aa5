#include "workloads/tensors/train_task.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agreement/compare_training.hpp"
#include "tasks/input_writer.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

void add_class_labels(InputWriter& writer, Tokens labels) {
  const int batch = writer.spec().batch;
  std::vector<float> weights(labels.size(), 1 / static_cast<float>(batch));
  writer.add("labels", {batch}, std::move(labels));
  writer.add("label_weights", {batch}, std::move(weights));
}

// Each real token predicts the next, and the last one the first: so even one token has a loss.
void add_next_token_labels(InputWriter& writer) {
  const auto& [ids, mask] = writer.tokens();
  const std::int64_t seq = std::ssize(ids) / writer.spec().batch;
  const auto length = static_cast<std::size_t>(seq);
  const auto real_tokens = static_cast<float>(std::ranges::count(mask, 1));

  Tokens labels(ids.size());
  std::vector<float> weights(ids.size());
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const std::size_t row_start = index - index % length;
    const bool is_last = index + 1 == row_start + length || mask[index + 1] == 0;
    labels[index] = ids[is_last ? row_start : index + 1];
    weights[index] = static_cast<float>(mask[index]) / real_tokens;
  }
  const Shape shape{writer.spec().batch, seq};
  writer.add("labels", shape, std::move(labels));
  writer.add("label_weights", shape, std::move(weights));
}

void add_classifier_weights(InputWriter& writer) {
  constexpr float kInitialBound = 0.035F;  // A deviation of 0.02, as transformers draws a head.
  const InputRecipe& recipe = writer.recipe();
  writer.add_noise("head_weight", {recipe.classifier_width.value_or(0), recipe.classes},
                   kInitialBound);
  writer.add_noise("head_bias", {recipe.classes}, kInitialBound);
}

std::optional<std::string> TrainingTask::refuses_case(const Stack& stack, const Case& spec) const {
  if (!contains(stack.tasks, spec.task)) return std::nullopt;  // That is the plainer reason.
  const Precision& precision = spec.precision;
  if (quantized_bits(precision)) return fmt::format("{} weights cannot train", precision.name());
  if (precision == Precision::fp16) return "AdamW's state underflows in fp16; use mixed-fp16";
  return std::nullopt;
}

std::optional<std::string> TrainingTask::refuses_model(const Signature& model) const {
  const bool brings_its_own_loss = model.generates() || !model.recipe.described.empty();
  if (brings_its_own_loss || model.recipe.classifier_width) return std::nullopt;
  return fmt::format("the config of {} gives no width for a classifier", model.model_type);
}

void TrainingTask::plan_rules(Plan& /*plan*/, const Options& options) const {
  if (options.has(option::kMaxDrop))
    throw InputError("training is judged by its loss, and not by answers; drop --max-drop");
  if (options.has(option::kData) && options.has(option::kInputs))
    throw InputError("--data gives the texts to train on; drop --inputs");
}

Preprocessing TrainingTask::preprocessing(const Model& /*model*/, const Plan& plan) const {
  return plan.data ? Preprocessing::processor : Preprocessing::none;
}

void TrainingTask::add_inputs(InputWriter& writer) const {
  const InputRecipe& recipe = writer.recipe();
  if (recipe.classifier_width) {
    add_classifier_weights(writer);
    Tokens labels(static_cast<std::size_t>(writer.spec().batch));
    for (std::int64_t& label : labels) label = writer.draw_below(recipe.classes);
    add_class_labels(writer, std::move(labels));
  } else if (recipe.described.empty()) {
    add_next_token_labels(writer);
  }
}

const Comparator& TrainingTask::comparator() const { return training_comparator(); }

Strings TrainingTask::phases(const Case& /*spec*/) const {
  return {"forward", "backward", "optimizer"};
}

// A step is the loss, the gradients of all weights, and an update by AdamW.
const TaskDefinition& train_task() {
  static const TrainingTask task({.id = Task::named("train"),
                                  .options = {option::kData},
                                  .part = ModelPart::with_head,
                                  .changes_weights = true,
                                  .trains_all_weights = true,
                                  .keeps_lengths = true});
  return task;
}

}  // namespace mlrace
