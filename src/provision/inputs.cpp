#include "provision/inputs.hpp"

#include <algorithm>
#include <span>

#include "core/random.hpp"
#include "protocol/tensor_file.hpp"

namespace mlrace {
namespace {

struct Batch {
  Tokens ids;
  Tokens mask;
  Tokens segments;
};

Batch seeded_batch(const InputRecipe& recipe, std::size_t rows, std::size_t length) {
  const bool has_ordinary_tokens = std::ssize(recipe.special_tokens) < recipe.vocab_size;
  Random random(recipe.seed);
  Batch batch{.mask = Tokens(rows * length, 1), .segments = Tokens(rows * length, 0)};
  while (batch.ids.size() < rows * length) {
    const auto token =
        static_cast<std::int64_t>(random.below(static_cast<std::size_t>(recipe.vocab_size)));
    if (!has_ordinary_tokens || std::ranges::count(recipe.special_tokens, token) == 0) {
      batch.ids.push_back(token);
    }
  }
  return batch;
}

Batch text_batch(const InputRecipe& recipe, std::size_t rows, std::size_t length) {
  Batch batch{Tokens(rows * length, recipe.pad_token), Tokens(rows * length, 0),
              Tokens(rows * length, 0)};
  for (std::size_t row = 0; row < rows; ++row) {
    const Tokens& text = recipe.texts[row % recipe.texts.size()];
    for (std::size_t column = 0; column < std::min(length, text.size()); ++column) {
      batch.ids[row * length + column] = text[column];
      batch.mask[row * length + column] = 1;
    }
  }
  return batch;
}

}  // namespace

void write_inputs(const InputRecipe& recipe, int batch, int seq, const Path& file) {
  const auto make = recipe.texts.empty() ? seeded_batch : text_batch;
  const Batch made = make(recipe, static_cast<std::size_t>(batch), static_cast<std::size_t>(seq));
  std::vector<TensorView> tensors;
  for (const std::string& name : recipe.names) {
    const Tokens* values = &made.ids;  // The decoder of an encoder-decoder reads the same tokens.
    if (name == "attention_mask") values = &made.mask;
    if (name == "token_type_ids") values = &made.segments;
    tensors.push_back({name, "I64", {batch, seq}, std::as_bytes(std::span(*values))});
  }
  write_tensors(file, tensors);
}

}  // namespace mlrace
