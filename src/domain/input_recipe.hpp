#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/task.hpp"
#include "support/text.hpp"

namespace mlrace {

using Tokens = std::vector<std::int64_t>;

/// An input whose shape only the model's library can tell.
struct DescribedInput {
  std::string name;
  std::vector<std::int64_t> shape;  ///< After the batch; kSeqAxis for the sequence.
  std::vector<double> pattern;      ///< Repeated to fill it; empty for seeded noise.
  bool is_whole = false;            ///< Its noise is then tokens.
};

/// Stands in a shape for the length of the sequence.
constexpr std::int64_t kSeqAxis = -1;

/// How to make a model's inputs at any shape.
struct InputRecipe {
  Strings names;  ///< The inputs that the model is fed.
  std::int64_t vocab_size = 1;
  Tokens special_tokens;  ///< Never drawn, since a model may treat them as padding or an end.
  std::uint64_t seed = 0;
  std::vector<Tokens> texts;  ///< The user's, tokenized; empty for seeded tokens.
  std::int64_t pad_token = 0;
  std::map<std::string, std::int64_t> extents;  ///< The whole numbers of the model's config.
  /// The width of the hidden state, if training puts a classifier on it; a language model has a
  /// head of its own.
  std::optional<std::int64_t> classifier_width;
  std::int64_t classes = 8;
  /// In place of `names`, for a model of several parts: the inputs of each task that it has.
  std::map<Task, std::vector<DescribedInput>> described;
};

}  // namespace mlrace
