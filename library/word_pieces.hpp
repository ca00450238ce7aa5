#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "support/fields.hpp"
#include "support/text.hpp"

namespace mlrace::bundle {

/// The rules of BERT's tokenizer, as they lie beside its graph.
struct WordPieceRules {
  static constexpr const char* kFile = "word_pieces.json";

  Strings vocabulary;  ///< By token.
  std::string prefix;  ///< Of a piece that goes on with a word.
  std::int64_t unknown = 0;
  std::size_t longest_word = 0;
  bool lowers = false;
  std::string marks;  ///< Each added token holds one of these characters.
  MLRACE_FIELDS(vocabulary, prefix, unknown, longest_word, lowers, marks)
};

/// Tokenizes text in plain ASCII, which needs none of the rules for Unicode. A call of the graph
/// that has those takes a fifth of a small model's time on a sentence.
class WordPieces {
 public:
  explicit WordPieces(WordPieceRules rules) : rules_(std::move(rules)) {
    for (std::int64_t token = 0; std::string& piece : std::exchange(rules_.vocabulary, {}))
      tokens_[std::move(piece)] = token++;
  }

  /// Empty if the text is not plain, or may hold an added token.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> tokenize(std::string_view text) const {
    std::vector<std::int64_t> tokens;
    std::string word;
    for (const char letter : text) {
      const bool is_capital = letter >= 'A' && letter <= 'Z';
      if (is_capital || (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) {
        word += is_capital && rules_.lowers ? static_cast<char>(letter - 'A' + 'a') : letter;
        continue;
      }
      add_word(word, tokens);
      word.clear();
      if (letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r') continue;
      if (letter < '!' || letter > '~' || rules_.marks.find(letter) != std::string::npos)
        return std::nullopt;
      add_word({&letter, 1}, tokens);
    }
    add_word(word, tokens);
    return tokens;
  }

 private:
  // Each piece is the longest that fits. If none does, the whole word is unknown.
  void add_word(std::string_view word, std::vector<std::int64_t>& tokens) const {
    const std::size_t before = tokens.size();
    std::string piece(word.size() > rules_.longest_word ? "" : word);
    while (!piece.empty()) {
      const auto found = tokens_.find(tokens.size() == before ? piece : rules_.prefix + piece);
      if (found != tokens_.end()) {
        tokens.push_back(found->second);
        word.remove_prefix(piece.size());
        piece = word;
      } else {
        piece.pop_back();
      }
    }
    if (word.empty()) return;
    tokens.resize(before);
    tokens.push_back(rules_.unknown);
  }

  WordPieceRules rules_;
  std::unordered_map<std::string, std::int64_t> tokens_;
};

}  // namespace mlrace::bundle
