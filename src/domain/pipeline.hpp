#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/head.hpp"
#include "domain/named_outputs.hpp"
#include "support/fields.hpp"

// The rules of a bundle's processors, as docs/bundles.md describes their files. Where a file lacks
// a key, the member's default is what bundles did before there was one.

namespace mlrace {

enum class Medium { text, pair, image, audio, arrays };

constexpr auto names_of(Medium /*tag*/) {
  using enum Medium;
  return std::to_array<EnumName<Medium>>(
      {{text, "text"}, {pair, "pair"}, {image, "image"}, {audio, "audio"}, {arrays, "arrays"}});
}

/// A special token, or the place of the first or second text, in what a model is given.
struct Piece {
  std::optional<std::int64_t> token;
  std::size_t text = 0;
  std::int64_t type = 0;
  MLRACE_FIELDS(token, text, type)
};

/// A token that was added to a vocabulary, and that the tokenizer's graph would not find.
struct AddedToken {
  std::string text;
  std::int64_t token = 0;
  bool ignores_case = false;
  bool lstrip = false;  ///< Whether it takes in the spaces before it.
  bool rstrip = false;
  bool single_word = false;
  MLRACE_FIELDS(text, token, ignores_case, lstrip, rstrip, single_word)
};

/// How the tokens of one text or two become a model's inputs.
struct TextRules {
  std::vector<Piece> single;
  std::vector<Piece> pair;  ///< Empty if the model reads no pairs.
  std::size_t max_tokens = 0;
  bool cuts_second = false;  ///< Else the longer of a pair is cut first.
  std::string prompt;
  std::string word_pattern;  ///< For an answer in the example's own words. RE2 reads it.
  std::int64_t pad_token = 0;
  bool pads_left = false;
  /// The tokens that two windows of a long text share. Without it, such a text is cut.
  std::optional<std::size_t> overlap;
  std::optional<std::int64_t> null_token;  ///< At which a model points if it has no answer.
  std::vector<AddedToken> added_tokens;
  StringMap prompts;  ///< By name.
  std::string similarity = "cosine";

  MLRACE_FIELDS(single, pair, max_tokens, cuts_second, prompt, word_pattern, pad_token, pads_left,
                overlap, null_token, added_tokens, prompts, similarity)
};

using ImageSize = std::array<std::int64_t, 2>;  ///< The height and the width.

/// The size at which a model sees an image.
struct ImageRules {
  std::optional<ImageSize> size;
  std::optional<std::int64_t> shortest_edge;  ///< In place of `size`, it keeps the aspect.
  std::optional<std::int64_t> longest_edge;
  std::string filter;
  std::optional<ImageSize> crop;
  bool crop_rounds = false;  ///< Whether half of an odd margin rounds to even. Else it rounds down.
  bool longest_rounds_down = false;  ///< As the processors for detection round the longer side.
  /// Each side is rounded up to a multiple of this; or down, if it is negative.
  std::int64_t multiple = 1;
  /// The colour around an image that is smaller than the crop. Without it, the crop shrinks.
  std::optional<std::array<unsigned char, 3>> fill;
  /// Whether the one colour that a GIF or a PNG calls transparent turns white.
  bool whitens_transparent = false;
  std::optional<std::size_t> most_objects;  ///< That a detector gives, if not one for each query.

  MLRACE_FIELDS(size, shortest_edge, longest_edge, filter, crop, crop_rounds, longest_rounds_down,
                multiple, fill, whitens_transparent, most_objects)
};

/// The lengths of sound that a model hears, in samples.
struct SoundRules {
  int rate = 0;
  std::size_t least = 0;
  std::optional<std::size_t> most;  ///< In a window.
  /// What two windows of a long sound share. Without it, such a sound is cut.
  std::optional<std::size_t> overlap;
  MLRACE_FIELDS(rate, least, most, overlap)
};

/// What goes on before and after a whole model's graph.
struct Pipeline {
  static constexpr const char* kName = "pipeline";

  Medium reads = Medium::text;
  AnswerKind answer = AnswerKind::one_class;
  Strings labels;  ///< The classes' names, or for CTC the text of each token.
  bool pads_exactly = false;
  std::size_t batch = 1;
  /// For a graph that is compiled for each shape: the rows, and the lengths of tokens, it has.
  std::optional<std::size_t> rows;
  std::vector<std::int64_t> lengths;
  TextRules text;
  ImageRules image;
  SoundRules sound;
  Activation activation = Activation::none;
  NamedOutputs outputs;
  /// Those in a generated answer that stand for no text.
  std::vector<std::int64_t> special_tokens;
  /// Whether tags, spans and objects are read as in transformers' pipelines, as from format 4.
  bool follows_pipelines = false;

  [[nodiscard]] bool reads_text() const { return reads == Medium::text || reads == Medium::pair; }
  MLRACE_FIELDS(reads, answer, labels, pads_exactly, batch, rows, lengths, text, image, sound,
                activation, outputs, special_tokens, follows_pipelines)
};

/// What goes on around a language model.
struct GenerationRules {
  static constexpr const char* kName = "generation";

  /// The chat template around one message. All of it is empty unless the model chats. The format
  /// of a date stands between two of `kDateMark`.
  static constexpr char kDateMark = '\x1e';
  std::string before;
  std::string after;
  bool trims = false;  ///< Whether it drops the spaces around a message.
  /// The tokens that give a chat its structure, by their names.
  std::map<std::string, std::int64_t> markers;

  std::vector<std::int64_t> start_tokens;
  std::vector<std::int64_t> end_tokens;
  std::size_t new_tokens = 1;
  std::optional<std::size_t> max_tokens;
  float repetition_penalty = 1;
  std::vector<std::int64_t> suppress_tokens;

  MLRACE_FIELDS(before, after, trims, markers, start_tokens, end_tokens, new_tokens, max_tokens,
                repetition_penalty, suppress_tokens)
};

}  // namespace mlrace
