#include <utility>

#include <re2/re2.h>

#include "encoder.hpp"
#include "shared_graph.hpp"
#include "support/error.hpp"
#include "text_graphs.hpp"

namespace mlrace::bundle {
namespace {

using Tokens = std::vector<std::int64_t>;

// No tokenizer packs more of an ordinary text into a token, so the rest need not be read.
constexpr std::size_t kMostBytesAToken = 100;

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
        tokenizer_(graphs.load_processor(Manifest::kEncoder)) {}

  [[nodiscard]] Encoded encode(const Bundle::Example& example) const override {
    const Strings texts = readable_texts(example);
    const std::vector<Piece>& pieces = texts.size() == 1 ? rules_.single : rules_.pair;
    std::vector<Tokens> tokens = tokenize(texts);
    Encoded encoded{.is_truncated = cut_to_fit(tokens, pieces.size() - texts.size())};
    // A question's answer lies in the second text.
    const std::size_t answering = rules_.cuts_second ? 1 : 0;
    Tokens ids;
    Tokens types;
    for (const Piece& piece : pieces) {
      const Tokens own = piece.token ? Tokens{*piece.token} : tokens[piece.text];
      if (!piece.token && piece.text == answering && !rules_.word_pattern.empty()) {
        encoded.word_of_token.assign(ids.size(), -1);
        add_words(texts[answering], own.size(), encoded);
      }
      ids.insert(ids.end(), own.begin(), own.end());
      types.resize(ids.size(), piece.type);
    }
    if (ids.empty()) throw Error("its text has no tokens");
    const std::map<std::string, Tokens> inputs{
        {"input_ids", ids}, {"attention_mask", Tokens(ids.size(), 1)}, {"token_type_ids", types}};
    for (const Manifest::Input& port : ports_)
      encoded.inputs.push_back(input_of(port.name, "I64", {std::ssize(ids)}, inputs.at(port.name)));
    return encoded;
  }

 private:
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
      texts.emplace_back(start_of(text, kMostBytesAToken * rules_.max_tokens));
    }
    texts.front().insert(0, rules_.prompt);
    if (texts.size() == 2 && texts.back().empty()) texts.pop_back();  // As in transformers.
    return texts;
  }

  // Without the special tokens around each.
  [[nodiscard]] std::vector<Tokens> tokenize(const Strings& texts) const {
    std::vector<worker::Input> outputs = run_tokenizer(tokenizer_, texts);
    const auto ids = worker::input_named(outputs, "input_ids").values<std::int64_t>();
    const auto mask = worker::input_named(outputs, "attention_mask").values<std::int64_t>();
    const auto is_text = [](const Piece& piece) { return !piece.token; };
    const auto before = std::ranges::find_if(rules_.single, is_text) - rules_.single.begin();
    const std::size_t specials = rules_.single.size() - 1;
    const std::size_t width = ids.size() / texts.size();
    std::vector<Tokens> tokens(texts.size());
    for (std::size_t row = 0; row < texts.size(); ++row) {
      const auto length =
          static_cast<std::size_t>(std::ranges::count(mask.subspan(row * width, width), 1));
      if (length <= specials) continue;
      const auto own =
          ids.subspan(row * width + static_cast<std::size_t>(before), length - specials);
      tokens[row].assign(own.begin(), own.end());
    }
    return tokens;
  }

  // Returns whether it had to.
  bool cut_to_fit(std::vector<Tokens>& tokens, std::size_t specials) const {
    const std::size_t room = rules_.max_tokens - std::min(specials, rules_.max_tokens);
    const std::size_t first = tokens.size() == 2 ? tokens.front().size() : 0;
    if (first + tokens.back().size() <= room) return false;
    if (tokens.size() == 2 && !rules_.cuts_second) {
      cut_longest_first(tokens.front(), tokens.back(), room);
      return true;
    }
    if (first > 0 && first >= room) throw Error("its question leaves no room for the context");
    tokens.back().resize(room - first);
    return true;
  }

  // The graph gives no offsets, so each word is tokenized by itself to count its tokens.
  void add_words(const std::string& text, std::size_t tokens, Encoded& encoded) const {
    Strings words;
    re2::StringPiece rest(text);
    for (std::string word; RE2::Consume(&rest, word_pattern_, &word);) words.push_back(word);
    if (words.empty()) return;
    const std::size_t end = encoded.word_of_token.size() + tokens;
    std::string pending;  // Words without a token, such as an invisible space, join the next.
    for (auto word = words.begin(); const Tokens& own : tokenize(words)) {
      pending += *word++;
      const std::size_t count = std::min(own.size(), end - encoded.word_of_token.size());
      if (count == 0) continue;
      encoded.word_of_token.insert(encoded.word_of_token.end(), count, std::ssize(encoded.words));
      encoded.words.push_back(std::exchange(pending, {}));
    }
  }

  TextRules rules_;
  bool reads_pairs_;
  Ports ports_;
  RE2 word_pattern_;
  SharedGraph tokenizer_;
};

}  // namespace

std::unique_ptr<Encoder> text_encoder(const Pipeline& pipeline, const Graphs& graphs) {
  return std::make_unique<TextEncoder>(pipeline, graphs);
}

}  // namespace mlrace::bundle
