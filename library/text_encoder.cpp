#include <utility>

#include <re2/re2.h>

#include "encoder.hpp"
#include "heads/words.hpp"
#include "support/error.hpp"
#include "support/units.hpp"
#include "tokenizer.hpp"

namespace mlrace::bundle {
namespace {

using Tokens = std::vector<std::int64_t>;

// No tokenizer packs more of an ordinary text into a token, so the rest need not be read.
constexpr std::size_t kMostBytesAToken = 100;
constexpr const char* kPromptMask = "prompt_mask";
constexpr Bytes kLongestInWindows = kMiB;

std::string_view start_of(std::string_view text, std::size_t bytes) {
  constexpr unsigned kLeadingBits = 0xC0;
  constexpr unsigned kContinues = 0x80;
  while (bytes < text.size() &&
         (static_cast<unsigned char>(text[bytes]) & kLeadingBits) == kContinues)
    --bytes;
  return text.substr(0, bytes);
}

// As the `tokenizers` library does: the longer text gives way first, and keeps an odd token.
void cut_longest_first(Tokens& first, Tokens& second, std::size_t room) {
  Tokens& shorter = first.size() > second.size() ? second : first;
  Tokens& longer = first.size() > second.size() ? first : second;
  shorter.resize(std::min(shorter.size(), room / 2));
  longer.resize(std::min(longer.size(), room - shorter.size()));
}

// The graph tokenizes one text. Pairs are joined here, since openvino-tokenizers 2026.4 cuts them
// otherwise than transformers, and answers an empty one with the tokens of the call before.
class TextEncoder final : public Encoder {
 public:
  TextEncoder(const Pipeline& pipeline, const Graphs& graphs)
      : rules_(pipeline.text),
        reads_pairs_(pipeline.reads == Medium::pair || rules_.cuts_second),
        ports_(graphs.model().inputs),
        word_pattern_(rules_.word_pattern),
        tokenizer_(rules_, graphs) {}

  [[nodiscard]] Encoded encode(const Bundle::Example& example) const override {
    const Strings texts = readable_texts(example);
    return from_tokens(example, texts, tokenizer_.tokenize(texts));
  }

  // A call of the tokenizer's graph costs several times what a sentence adds to it.
  [[nodiscard]] std::optional<std::vector<Encoded>> encode_together(
      std::span<const Bundle::Example> examples) const override try {
    std::vector<Strings> texts;
    Strings all;
    for (const Bundle::Example& example : examples) {
      if (!example.inputs.empty()) return std::nullopt;
      std::ranges::copy(texts.emplace_back(readable_texts(example)), std::back_inserter(all));
    }
    const std::vector<Tokens> tokens = tokenizer_.tokenize(all);
    std::vector<Encoded> encoded;
    for (auto next = tokens.begin(); const Strings& own : texts) {
      const auto first = std::exchange(next, next + std::ssize(own));
      encoded.push_back(from_tokens(examples[encoded.size()], own, {first, next}));
    }
    return encoded;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }

 private:
  [[nodiscard]] Encoded from_tokens(const Bundle::Example& example, const Strings& texts,
                                    std::vector<Tokens> tokens) const {
    const std::vector<Piece>& pieces = texts.size() == 1 ? rules_.single : rules_.pair;
    const std::size_t room =
        rules_.max_tokens - std::min(pieces.size() - texts.size(), rules_.max_tokens);
    const std::size_t asked = tokens.size() == 2 ? tokens.front().size() : 0;
    Encoded encoded{.is_truncated = !rules_.overlap && asked + tokens.back().size() > room};
    if (tokens.size() == 2 && !rules_.cuts_second) {
      if (encoded.is_truncated) cut_longest_first(tokens.front(), tokens.back(), room);
    } else if (asked >= room) {
      throw Error("its question leaves no room for the context");
    } else if (encoded.is_truncated) {
      tokens.back().resize(room - asked);
    }

    // An answer lies in the last text, which the windows slide over.
    const Tokens last = tokens.back();
    const Tokens words = find_words(texts.back(), last.size(), encoded.words);
    const std::size_t prompted = tokens_of_prompt(example.prompt.value_or(rules_.prompt));
    const std::size_t most = rules_.overlap ? room - asked : last.size();
    for (std::size_t first = 0;; first += most - std::min(rules_.overlap.value_or(0), most - 1)) {
      const std::size_t count = std::min(most, last.size() - first);
      const auto own = std::span(last).subspan(first, count);
      tokens.back().assign(own.begin(), own.end());
      add_window(pieces, tokens, std::span(words).subspan(first, count), prompted, encoded);
      if (first + count == last.size()) return encoded;
    }
  }

  [[nodiscard]] Strings readable_texts(const Bundle::Example& example) const {
    const std::size_t least = reads_pairs_ ? 2 : 1;
    const std::size_t most = rules_.pair.empty() ? 1 : 2;
    if (example.texts.size() < least || example.texts.size() > most) {
      throw Error("it has {}, and the model reads {}", count_of(example.texts.size(), "text"),
                  least == most ? std::to_string(most) : "1 or 2");
    }
    Strings texts;
    for (const std::string& text : example.texts) {
      if (!is_utf8(text)) throw Error("its text is not in UTF-8");
      if (rules_.overlap && text.size() > kLongestInWindows)
        throw Error("its text is longer than {}; cut it into pieces",
                    format_bytes(kLongestInWindows));
      texts.emplace_back(rules_.overlap ? text
                                        : start_of(text, kMostBytesAToken * rules_.max_tokens));
    }
    texts.front().insert(0, example.prompt.value_or(rules_.prompt));
    if (texts.size() == 2 && texts.back().empty() && !rules_.cuts_second)
      texts.pop_back();  // As in transformers.
    return texts;
  }

  // As sentence-transformers counts them for a pooling that leaves them out: with the special
  // tokens, but for one at the end.
  [[nodiscard]] std::size_t tokens_of_prompt(const std::string& prompt) const {
    if (prompt.empty() || std::ranges::count(ports_, kPromptMask, &Manifest::Input::name) == 0)
      return 0;
    const std::size_t specials = rules_.single.size() - (rules_.single.back().token ? 2 : 1);
    return tokenizer_.tokenize({&prompt, 1}).front().size() + specials;
  }

  void add_window(const std::vector<Piece>& pieces, const std::vector<Tokens>& texts,
                  std::span<const std::int64_t> words, std::size_t prompted,
                  Encoded& encoded) const {
    Tokens ids;
    Tokens types;
    for (const Piece& piece : pieces) {
      const Tokens own = piece.token ? Tokens{*piece.token} : texts[piece.text];
      ids.insert(ids.end(), own.begin(), own.end());
      types.resize(ids.size(), piece.type);
      if (!piece.token && piece.text + 1 == texts.size()) {
        encoded.word_of_token.insert(encoded.word_of_token.end(), words.begin(), words.end());
      } else {
        const bool is_null = piece.token && piece.token == rules_.null_token;
        encoded.word_of_token.insert(encoded.word_of_token.end(), own.size(),
                                     is_null ? heads::Words::kNull : heads::Words::kNone);
      }
    }
    if (ids.empty()) throw Error("its text has no tokens");
    Tokens prompt_mask(ids.size());
    std::fill_n(prompt_mask.begin(), std::min(prompted, ids.size()), 1);
    const std::map<std::string, Tokens> inputs{{"input_ids", ids},
                                               {"attention_mask", Tokens(ids.size(), 1)},
                                               {"token_type_ids", types},
                                               {kPromptMask, prompt_mask}};
    Encoded::Window& window = encoded.windows.emplace_back();
    for (const Manifest::Input& port : ports_)
      window.push_back(input_of(port.name, "I64", {std::ssize(ids)}, inputs.at(port.name)));
  }

  // The word of each of the text's `tokens`. The graph gives no offsets, so each word is tokenized
  // by itself to count its own.
  Tokens find_words(const std::string& text, std::size_t tokens, Strings& found) const {
    Strings words;
    re2::StringPiece rest(text);
    for (std::string word;
         !rules_.word_pattern.empty() && RE2::Consume(&rest, word_pattern_, &word);)
      words.push_back(word);
    Tokens of_token;
    std::string pending;  // Words without a token, such as an invisible space, join the next.
    for (auto word = words.begin(); const Tokens& own : tokenizer_.tokenize(words)) {
      pending += *word++;
      const std::size_t count = std::min(own.size(), tokens - of_token.size());
      if (count == 0) continue;
      of_token.insert(of_token.end(), count, std::ssize(found));
      found.push_back(std::exchange(pending, {}));
    }
    of_token.resize(tokens, heads::Words::kNone);
    return of_token;
  }

  TextRules rules_;
  bool reads_pairs_;
  Ports ports_;
  RE2 word_pattern_;
  Tokenizer tokenizer_;
};

}  // namespace

std::unique_ptr<Encoder> text_encoder(const Pipeline& pipeline, const Graphs& graphs) {
  return std::make_unique<TextEncoder>(pipeline, graphs);
}

}  // namespace mlrace::bundle
