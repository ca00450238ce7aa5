#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/text.hpp"

// Answers that are made of an example's own words. The logits have a row for each token.
namespace mlrace::heads {

/// An example's words, and its tokens in one window after another.
struct Words {
  static constexpr std::int64_t kNone = -1;
  static constexpr std::int64_t kNull = -2;  ///< Of the token that stands for no answer.

  std::span<const std::string> texts;  ///< Each has the space before it.
  std::span<const std::int64_t> of_token;
  std::vector<std::size_t> window_lengths{of_token.size()};

  /// Without the spaces around them.
  [[nodiscard]] std::string text_of(std::size_t first, std::size_t count) const;
};

/// A run of words of one type, such as a person's name.
struct Entity {
  std::string type;
  std::size_t first = 0;
  std::size_t last = 0;

  auto operator<=>(const Entity&) const = default;
};

struct ScoredEntity {
  Entity entity;
  double probability = 0;  ///< The mean of its words'.
};

/// The words that answer a question. There are none if the context has none.
struct WordSpan {
  std::size_t first = 0;
  std::size_t count = 0;
  double probability = 0;
  bool is_unanswered = false;  ///< Whether the model finds no answer likelier.
};

/// Reads the schemes BIO, BIOES and BILOU, in the order of the text. With `joins`, as in
/// transformers' pipeline, any tag but a B, S or U continues a word of its type before it.
/// Otherwise a tag without a mark is one word's.
std::vector<Entity> entities_in(const Strings& tags, bool joins = true);

/// A word has the tag of its first token, which is the one that such models are trained on. Of
/// entities that overlap, the longest stays, and then the likeliest.
std::vector<ScoredEntity> find_entities(std::span<const double> logits, const Strings& labels,
                                        const Words& words, bool joins = true);

/// Takes the likeliest `spans` of each window, widens them to whole words, and sums those that then
/// read the same. transformers' pipeline takes 12.
WordSpan best_span(std::span<const double> logits, const Words& words, std::size_t spans = 12);

}  // namespace mlrace::heads
