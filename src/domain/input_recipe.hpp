#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "domain/case.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace mlrace {

using Tokens = std::vector<std::int64_t>;

/// Where the values of an input come from.
enum class Filling {
  noise,    ///< Seeded floats.
  tokens,   ///< Seeded whole numbers.
  letters,  ///< Seeded ASCII letters.
  pattern,  ///< The input's `pattern`, repeated.
  setting,  ///< The range's one value for such things as a speed or a ratio.
  length,   ///< The length of the sequence.
  example,  ///< A tensor of the user's.
};

// These stand in a shape for the extents that a case sets.
constexpr std::int64_t kSeqAxis = -1;
constexpr std::int64_t kBatchAxis = -2;

/// An input whose shape only the model's library, or its graph, can tell.
struct DescribedInput {
  std::string name;
  std::vector<std::int64_t> shape;
  std::string dtype = "F32";  ///< As safetensors spells it.
  Filling filling = Filling::noise;
  std::vector<double> pattern;
  std::int64_t vocabulary = 1;  ///< Its tokens are below this.
  std::string example;          ///< The tensor's name in the recipe's `examples`.
};

/// The ranges that noise and tokens are drawn from.
struct ValueRange {
  float middle = 0;
  /// The default gives a variance of 1, as a normalised image or spectrogram has.
  float spread = std::numbers::sqrt3_v<float>;
  float setting = 1;
  std::int64_t least_token = 0;
  std::optional<std::int64_t> tokens;  ///< How many differ; empty for the whole vocabulary.
};

/// The tokens that stand around a text in a prompt: a start token, or a chat template.
struct PromptFrame {
  Tokens before;
  Tokens after;

  [[nodiscard]] std::size_t size() const { return before.size() + after.size(); }
  MLRACE_FIELDS(before, after)
};

/// How to make a model's inputs at any shape.
struct InputRecipe {
  Strings names;  ///< The inputs that the model is fed.
  std::int64_t vocab_size = 1;
  Tokens special_tokens;  ///< Never drawn, since a model may treat them as padding or an end.
  std::uint64_t seed = 0;
  std::vector<Tokens> texts;  ///< The user's, tokenized; empty for seeded tokens.
  std::int64_t pad_token = 0;
  Tokens prose;  ///< mlrace's own text, of which prompts are made unless there are `texts`.
  PromptFrame frame;
  std::map<std::string, std::int64_t> extents;  ///< The whole numbers of the model's config.
  /// The width of the hidden state, if training puts a classifier on it; a language model has a
  /// head of its own.
  std::optional<std::int64_t> classifier_width;
  std::int64_t classes = 8;
  /// In place of `names`, for a model of several parts: the inputs of each task that it has.
  std::map<Task, std::vector<DescribedInput>> described;
  std::vector<DescribedInput> of_whole_model;  ///< For a task that runs the model with its head.
  std::optional<Path> examples;                ///< The user's tensors, as a safetensors file.
  ValueRange range;                            ///< Of the described inputs.
  /// Whether nothing tells which values the model accepts, so that a range must be found by trial.
  bool is_guesswork = false;
  /// For a model whose own code makes its inputs: writes a case's. `described` then gives only
  /// their rough size.
  std::function<void(const Case&, const Path&)> write_own;
};

}  // namespace mlrace
