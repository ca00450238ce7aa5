#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/text.hpp"

// Answers that are made of an example's own words. `word_of_token` has -1 for a token of no word,
// and `logits` have a row for each token.
namespace mlrace::heads {

/// A run of words of one type, such as a person's name.
struct Entity {
  std::string type;
  std::size_t first = 0;
  std::size_t last = 0;

  auto operator<=>(const Entity&) const = default;
};

/// A word's class, by its number, with its probability.
struct Tag {
  std::size_t number = 0;
  double probability = 0;  ///< 0 for a word without a token, which has no class.
};

/// The words that answer a question. There are none if the context has none.
struct WordSpan {
  std::size_t first = 0;
  std::size_t count = 0;
  double probability = 0;
};

/// A word has the tag of its first token, which is the one that such models are trained on.
std::vector<Tag> tag_words(std::span<const double> logits, std::size_t classes,
                           std::span<const std::int64_t> word_of_token, std::size_t words);

/// Reads the schemes BIO, BIOES and BILOU. A tag of none, such as a part of speech, is one word's.
/// They are in the order of the text.
std::vector<Entity> entities_in(const Strings& tags);

/// The likeliest start and end within the context, widened to whole words.
WordSpan best_span(std::span<const double> logits, std::span<const std::int64_t> word_of_token);

}  // namespace mlrace::heads
