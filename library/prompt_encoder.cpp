#include "prompt_encoder.hpp"

#include <algorithm>
#include <ctime>
#include <iomanip>
#include <set>
#include <sstream>

#include <re2/re2.h>

#include "support/error.hpp"
#include "support/text.hpp"
#include "text_graphs.hpp"

namespace mlrace::bundle {
namespace {

using TokenIds = std::vector<std::int64_t>;

TokenIds tokens_of(std::string text, const SharedGraph& tokenizer) {
  if (text.empty()) return {};
  return run_tokenizer(tokenizer, std::array{std::move(text)}).at(0);
}

// Some tokenizers put a space before a text. After a line's end they do not.
TokenIds tokens_going_on(const std::string& text, const TokenIds& of_line_end,
                         const SharedGraph& tokenizer) {
  TokenIds tokens = tokens_of('\n' + text, tokenizer);
  const auto [left, own] = std::ranges::mismatch(of_line_end, tokens);
  if (left != of_line_end.end()) return tokens_of(text, tokenizer);
  tokens.erase(tokens.begin(), own);
  return tokens;
}

// After the name's first word, where a tokenizer would end a token anyway; or after its first
// character.
std::size_t place_to_cut(const std::string& name) {
  static const RE2 first_word(R"((?s)(\PL*\pL+)\PL)");
  static const RE2 first_character("(?s)(.)");
  std::string start;
  re2::StringPiece text(name);
  if (!RE2::Consume(&text, first_word, &start)) RE2::Consume(&text, first_character, &start);
  return start.size();
}

std::size_t count_markers(const TokenIds& tokens, const GenerationRules& frame) {
  std::set<std::int64_t> markers;
  for (const auto& [name, token] : frame.markers) markers.insert(token);
  return static_cast<std::size_t>(
      std::ranges::count_if(tokens, [&](std::int64_t token) { return markers.contains(token); }));
}

// A template is rendered once, when the bundle is made, and its dates at each call.
std::string with_todays_dates(const std::string& text) {
  const std::time_t now = std::time(nullptr);
  std::tm today{};
  localtime_r(&now, &today);
  std::istringstream parts(text);
  std::ostringstream filled;
  for (std::string plain, form; std::getline(parts, plain, GenerationRules::kDateMark);) {
    filled << plain;
    if (std::getline(parts, form, GenerationRules::kDateMark))
      filled << std::put_time(&today, form.c_str());
  }
  return filled.str();
}

}  // namespace

// The graph finds markers wherever they are, so it is never given one of the message's in one
// piece.
TokenIds encode_prompt(std::string_view message, const GenerationRules& frame,
                       const SharedGraph& tokenizer) {
  if (frame.trims) message = trim(message);
  const std::string before = with_todays_dates(frame.before);
  const std::string after = with_todays_dates(frame.after);
  const std::string text = before + std::string(message) + after;
  std::set<std::size_t> cuts;
  for (const auto& [name, token] : frame.markers) {
    for (auto at = message.find(name); at != std::string::npos; at = message.find(name, at + 1))
      cuts.insert(before.size() + at + place_to_cut(name));
  }
  if (cuts.empty()) return tokens_of(text, tokenizer);

  const TokenIds of_line_end = tokens_of("\n", tokenizer);
  TokenIds tokens = tokens_of(text.substr(0, *cuts.begin()), tokenizer);
  for (auto cut = cuts.begin(); cut != cuts.end();) {
    const std::size_t start = *cut++;
    const std::size_t end = cut == cuts.end() ? text.size() : *cut;
    std::ranges::copy(tokens_going_on(text.substr(start, end - start), of_line_end, tokenizer),
                      std::back_inserter(tokens));
  }
  const TokenIds of_frame = tokens_of(before + "a" + after, tokenizer);
  if (count_markers(tokens, frame) != count_markers(of_frame, frame))
    throw Error("the prompt holds a special token that cannot be spelt as text");
  return tokens;
}

}  // namespace mlrace::bundle
