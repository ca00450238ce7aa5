#pragma once

#include <cstdint>
#include <vector>

#include "core/files.hpp"
#include "core/text.hpp"

namespace mlrace {

using Tokens = std::vector<std::int64_t>;

/// How to make a model's inputs at any shape.
struct InputRecipe {
  Strings names;  ///< The inputs that the model's signature takes.
  std::int64_t vocab_size = 1;
  Tokens special_tokens;  ///< Never drawn, since a model may treat them as padding or an end.
  std::uint64_t seed = 0;
  std::vector<Tokens> texts;  ///< The user's, tokenized; empty for seeded tokens.
  std::int64_t pad_token = 0;
};

/// Writes the inputs as a safetensors file. Texts fill the batch in turn, each cut or padded to
/// `seq`. Throws Error.
void write_inputs(const InputRecipe& recipe, int batch, int seq, const Path& file);

}  // namespace mlrace
