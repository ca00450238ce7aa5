#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <re2/re2.h>

#include "domain/pipeline.hpp"
#include "graphs.hpp"
#include "shared_graph.hpp"
#include "word_pieces.hpp"

namespace mlrace::bundle {

/// Cuts texts into tokens, without the special ones around each. Threads take turns at its graph.
class Tokenizer {
 public:
  using Tokens = std::vector<std::int64_t>;

  Tokenizer(const TextRules& rules, const Graphs& graphs);

  [[nodiscard]] std::vector<Tokens> tokenize(std::span<const std::string> texts) const;

 private:
  [[nodiscard]] std::vector<Tokens> by_graph(std::span<const std::string> texts) const;
  [[nodiscard]] std::vector<Tokens> run_graph(std::span<const std::string> texts) const;
  [[nodiscard]] Tokens around_added_tokens(std::string_view text) const;

  SharedGraph graph_;
  std::optional<WordPieces> pieces_;
  std::size_t before_;    // The special tokens that the graph puts before a text.
  std::size_t specials_;  // Those on both sides.
  std::map<std::string, AddedToken> added_;  // By their text, in lower case if that is ignored.
  RE2 any_added_;
};

}  // namespace mlrace::bundle
