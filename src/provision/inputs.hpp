#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "domain/plan.hpp"
#include "support/files.hpp"

namespace mlrace {

using Tokens = std::vector<std::int64_t>;

/// An input whose shape only the model's library can tell.
struct DescribedInput {
  std::string name;
  std::vector<std::int64_t> shape;  ///< After the batch; kSeqAxis for the sequence.
  std::vector<double> pattern;      ///< Repeated to fill it; empty for seeded noise.
  bool is_whole = false;            ///< Its noise is then tokens.
};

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
  std::map<std::string, std::vector<DescribedInput>> described;
};

/// The names of all the inputs that mlrace can make.
Strings known_inputs();
/// Those to feed a model that takes `accepted`; empty if its main input is not a known one.
Strings inputs_to_feed(const Strings& accepted);

/// The case as it applies to this model: without a sequence length if no input has one, and with
/// the size of its images.
Case fit_to_inputs(Case spec, const InputRecipe& recipe);
/// How many values the case's inputs hold.
double count_input_values(const InputRecipe& recipe, const Case& spec);

/// Writes the inputs as a safetensors file, with the labels and head of a training case. Texts fill
/// the batch in turn, each cut or padded to the sequence; a prompt is repeated instead of padded.
/// Throws Error.
void write_inputs(const InputRecipe& recipe, const Case& spec, const Path& file);

}  // namespace mlrace
