#include "tokenizer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/record.hpp"
#include "support/words.hpp"
#include "text_graphs.hpp"

namespace mlrace::bundle {
namespace {

RE2::Options for_longest_match() {
  constexpr std::int64_t kMemory = std::int64_t{256} << 20U;  // A vocabulary may gain thousands.
  RE2::Options options;
  options.set_longest_match(true);
  options.set_max_mem(kMemory);
  return options;
}

std::string pattern_of(const std::vector<AddedToken>& tokens) {
  Strings patterns;
  for (const AddedToken& token : tokens) {
    const std::string edge = token.single_word ? R"(\b)" : "";
    patterns.push_back(fmt::format("{0}(?{1}:{2}){0}", edge, token.ignores_case ? "i" : "",
                                   RE2::QuoteMeta(token.text)));
  }
  return join(patterns, "|");
}

// A graph may pad the texts of one call to the longest.
std::size_t count_at_once(std::span<const std::string> texts) {
  constexpr std::size_t kMostTexts = 256;
  constexpr std::size_t kMostPaddedBytes = 65536;
  std::size_t count = 1;
  for (std::size_t longest = texts.front().size(); count < std::min(kMostTexts, texts.size());
       ++count) {
    longest = std::max(longest, texts[count].size());
    if (longest * (count + 1) > kMostPaddedBytes) break;
  }
  return count;
}

}  // namespace

Tokenizer::Tokenizer(const TextRules& rules, const Graphs& graphs)
    : graph_(graphs.load_processor(Manifest::kEncoder)),
      before_(static_cast<std::size_t>(
          std::ranges::find_if(rules.single, [](const Piece& piece) { return !piece.token; }) -
          rules.single.begin())),
      specials_(rules.single.size() - 1),
      any_added_(pattern_of(rules.added_tokens), for_longest_match()) {
  for (const AddedToken& token : rules.added_tokens)
    added_.emplace(token.ignores_case ? fold_case(token.text) : token.text, token);
  Path file = graphs.folder / graphs.manifest.graphs.at(Manifest::kEncoder).file;
  if (std::filesystem::exists(file.replace_filename(WordPieceRules::kFile)))
    pieces_.emplace(read_record<WordPieceRules>(file));
}

std::vector<Tokenizer::Tokens> Tokenizer::tokenize(std::span<const std::string> texts) const {
  if (!pieces_) return by_graph(texts);
  std::vector<Tokens> tokens;
  Strings others;
  std::vector<std::size_t> places;
  for (const std::string& text : texts) {
    std::optional<Tokens> plain = pieces_->tokenize(text);
    if (!plain) {
      others.push_back(text);
      places.push_back(tokens.size());
    }
    tokens.push_back(std::move(plain).value_or(Tokens()));
  }
  for (auto place = places.begin(); Tokens& own : by_graph(others))
    tokens[*place++] = std::move(own);
  return tokens;
}

std::vector<Tokenizer::Tokens> Tokenizer::by_graph(std::span<const std::string> texts) const {
  std::vector<Tokens> tokens;
  while (tokens.size() < texts.size()) {
    const auto rest = texts.subspan(tokens.size());
    std::ranges::move(run_graph(rest.first(count_at_once(rest))), std::back_inserter(tokens));
  }
  for (std::size_t index = 0; index < texts.size() && !added_.empty(); ++index) {
    if (RE2::PartialMatch(texts[index], any_added_))
      tokens[index] = around_added_tokens(texts[index]);
  }
  return tokens;
}

std::vector<Tokenizer::Tokens> Tokenizer::run_graph(std::span<const std::string> texts) const {
  std::vector<Tokens> rows = run_tokenizer(graph_, texts);
  for (Tokens& row : rows) {
    const auto own = row.size() > specials_
                         ? std::span(row).subspan(before_, row.size() - specials_)
                         : std::span<std::int64_t>();
    row = Tokens(own.begin(), own.end());
  }
  return rows;
}

// As the `tokenizers` library does, it tokenizes what lies between them piece by piece.
Tokenizer::Tokens Tokenizer::around_added_tokens(std::string_view text) const {
  constexpr const char* kSpaces = " \t\n\r";
  Tokens tokens;
  const auto add_plain = [&](std::string_view piece) {
    if (!piece.empty())
      std::ranges::copy(run_graph(std::array{std::string(piece)}).front(),
                        std::back_inserter(tokens));
  };
  for (re2::StringPiece found;
       any_added_.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &found, 1);) {
    const std::string spelt(found.data(), found.size());
    const auto known = added_.find(added_.contains(spelt) ? spelt : fold_case(spelt));
    if (known == added_.end()) break;
    const AddedToken& added = known->second;
    std::string_view before = text.substr(0, static_cast<std::size_t>(found.data() - text.data()));
    text.remove_prefix(before.size() + spelt.size());
    if (added.lstrip) before = before.substr(0, before.find_last_not_of(kSpaces) + 1);
    if (added.rstrip) text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    add_plain(before);
    tokens.push_back(added.token);
  }
  add_plain(text);
  return tokens;
}

}  // namespace mlrace::bundle
