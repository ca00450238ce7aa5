#pragma once

#include <optional>
#include <vector>

#include "domain/input_recipe.hpp"
#include "support/fields.hpp"

namespace mlrace {

struct Tokenize {
  Strings texts;
  bool is_framed = false;
  MLRACE_REQUEST("tokenize", texts, is_framed)
};

struct Tokenized {
  std::vector<Tokens> tokens;
  std::optional<std::int64_t> pad_token;
  MLRACE_FIELDS(tokens, pad_token)
};

}  // namespace mlrace
