#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/head.hpp"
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
  MLRACE_FIELDS(single, pair, max_tokens, cuts_second, prompt, word_pattern, pad_token, pads_left)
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
  MLRACE_FIELDS(size, shortest_edge, longest_edge, filter, crop, crop_rounds)
};

/// The lengths of sound that a model hears, in samples.
struct SoundRules {
  int rate = 0;
  std::size_t least = 0;
  std::optional<std::size_t> most;  ///< The rest is cut off.
  MLRACE_FIELDS(rate, least, most)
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

  [[nodiscard]] bool reads_text() const { return reads == Medium::text || reads == Medium::pair; }
  MLRACE_FIELDS(reads, answer, labels, pads_exactly, batch, rows, lengths, text, image, sound)
};

/// What goes on around a language model.
struct GenerationRules {
  static constexpr const char* kName = "generation";

  /// The chat template around one message. All of it is empty unless the model chats.
  std::string before;
  std::string after;
  bool trims = false;  ///< Whether it drops the spaces around a message.
  /// The tokens that give a chat its structure, by their names.
  std::map<std::string, std::int64_t> markers;

  std::vector<std::int64_t> start_tokens;
  std::vector<std::int64_t> end_tokens;
  std::size_t new_tokens = 1;
  std::optional<std::size_t> max_tokens;

  MLRACE_FIELDS(before, after, trims, markers, start_tokens, end_tokens, new_tokens, max_tokens)
};

}  // namespace mlrace
