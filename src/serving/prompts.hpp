#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "domain/case.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace mlrace {

/// What prompts are made of.
struct PromptSource {
  struct Word {
    std::string text;  ///< With the space before it.
    int tokens = 1;    ///< A guess, where there is no tokenizer.
  };

  std::vector<Word> prose;
  Strings texts;         ///< The user's, which take the place of the prose.
  int longest_text = 0;  ///< In tokens.
  int added_tokens = 0;  ///< What the tokenizer puts around any text.
  int slack = 1;         ///< How many times too low the words' counts may be.

  /// A bound on the tokens of the case's prompts.
  [[nodiscard]] int most_tokens(const Case& spec) const;
};

/// The words of `text`, as they stand within a sentence.
std::vector<PromptSource::Word> words_of(const std::string& text);

/// What a reranker is to hold the prompt against: its first few words.
std::string query_for(const std::string& prompt);

/// Writes a case's prompts. After the shared prefix, if there is one, each begins with a few random
/// words, so that a server's prefix cache finds nothing more of it.
class PromptWriter {
 public:
  /// The same seed gives the same prompts.
  PromptWriter(const PromptSource& source, const Case& spec, std::uint64_t seed);

  std::string next();

 private:
  /// A short word that has at most `room` tokens, if there is such a one.
  const PromptSource::Word& random_word(int room);
  void add_prose(std::string& prompt, std::size_t first_word, int tokens);

  const PromptSource& source_;
  const Case& spec_;
  Random random_;
  std::vector<const PromptSource::Word*> shortest_;  // Each once, the shorter first.
  std::string prefix_;
};

}  // namespace mlrace
