#include "tasks/task_definition.hpp"

#include <algorithm>

#include "tasks/run_options.hpp"

namespace mlrace {

void TaskDefinition::plan_rules(Plan& /*plan*/, const Options& options) const {
  if (options.has(option::kMaxDrop) && !options.has(option::kData))
    throw InputError("--max-drop needs --data");
}

std::span<const DescribedInput> TaskDefinition::described_inputs(const InputRecipe& recipe) const {
  const auto found = recipe.described.find(traits_.built_on.value_or(traits_.id));
  if (found == recipe.described.end()) return {};
  return found->second;
}

// The user's texts fill the batch in turn, each cut or padded to the sequence.
TokenBatch TaskDefinition::text(const InputRecipe& recipe, std::size_t rows,
                                std::size_t length) const {
  if (recipe.texts.empty()) return {};
  TokenBatch batch{Tokens(rows * length, recipe.pad_token), Tokens(rows * length, 0)};
  for (std::size_t row = 0; row < rows; ++row) {
    const Tokens& text = recipe.texts[row % recipe.texts.size()];
    for (std::size_t column = 0; column < std::min(length, text.size()); ++column) {
      batch.ids[row * length + column] = text[column];
      batch.mask[row * length + column] = 1;
    }
  }
  return batch;
}

}  // namespace mlrace
