#include "generator.hpp"

#include <array>
#include <bit>
#include <limits>
#include <set>
#include <utility>

#include "support/error.hpp"
#include "text_graphs.hpp"

namespace mlrace::bundle {
namespace {

constexpr std::size_t kMostTokensWithoutLimit = 1U << 20U;

// A token's text depends on those before it, as a leading space does, and a character may take
// several tokens. So each piece is what the latest few tokens add to those just before them.
class TextStream {
 public:
  TextStream(const SharedGraph& detokenizer, std::span<const std::int64_t> prompt)
      : detokenizer_(detokenizer) {
    constexpr std::size_t kContext = 4;
    const auto end = prompt.last(std::min(kContext, prompt.size()));
    tokens_.assign(end.begin(), end.end());
    given_ = tokens_.size();
  }

  // Empty while a character is incomplete.
  std::string add(std::int64_t token) {
    constexpr std::size_t kMostHeldBack = 8;
    constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
    tokens_.push_back(token);
    std::string piece = pending();
    if ((piece.empty() || piece.ends_with(kReplacement)) && tokens_.size() - given_ < kMostHeldBack)
      return "";
    tokens_.erase(tokens_.begin(), tokens_.begin() + static_cast<std::ptrdiff_t>(given_));
    given_ = tokens_.size();
    return piece;
  }

  [[nodiscard]] std::string pending() const {
    if (given_ == tokens_.size()) return "";
    const std::size_t known =
        run_detokenizer(detokenizer_, std::span(tokens_).first(given_)).size();
    const std::string text = run_detokenizer(detokenizer_, tokens_);
    return text.substr(std::min(known, text.size()));
  }

 private:
  const SharedGraph& detokenizer_;
  std::vector<std::int64_t> tokens_;
  std::size_t given_ = 0;  // How many of them have had their text given.
};

}  // namespace

Generator::Generator(GenerationRules rules, const Graphs& graphs)
    : rules_(std::move(rules)),
      tokenizer_(graphs.load_processor(Manifest::kEncoder)),
      detokenizer_(graphs.load_processor(Manifest::kDecoder)),
      decoder_(graphs.load_decoder()) {}

std::vector<std::int64_t> Generator::tokenize(std::string_view prompt) const {
  constexpr std::size_t kMostBytesAToken = 100;
  if (!is_utf8(prompt)) throw Error("the prompt is not in UTF-8");
  const std::size_t most = rules_.max_tokens.value_or(kMostTokensWithoutLimit);
  const auto too_long = [&] {
    return Error("the prompt leaves no room among the model's {} tokens", most);
  };
  if (prompt.size() > kMostBytesAToken * most) throw too_long();

  std::vector<std::int64_t> tokens = rules_.start_tokens;
  std::ranges::copy(encode_prompt(prompt, rules_, tokenizer_), std::back_inserter(tokens));
  if (tokens.empty()) throw Error("the prompt has no tokens");
  if (tokens.size() >= most) throw too_long();
  return tokens;
}

// As transformers does, the penalty divides a logit above 0 and multiplies one below.
std::int64_t Generator::choose(std::span<const float> logits,
                               const Bundle::Continuation& made) const {
  const float penalty = rules_.repetition_penalty;
  if (penalty == 1 && rules_.suppress_tokens.empty()) return worker::Greedy::likeliest(logits);
  std::vector<float> own(logits.begin(), logits.end());
  std::set seen(made.prompt_tokens.begin(), made.prompt_tokens.end());
  seen.insert(made.tokens.begin(), made.tokens.end());
  for (const std::int64_t token : seen) {
    float& logit = own.at(static_cast<std::size_t>(token));
    logit = logit > 0 ? logit / penalty : logit * penalty;
  }
  for (const std::int64_t token : rules_.suppress_tokens)
    own.at(static_cast<std::size_t>(token)) = std::numeric_limits<float>::lowest();
  return worker::Greedy::likeliest(own);
}

// Room may take long to make, so it is kept for the next prompt, and grows by doubling.
void Generator::make_room(std::size_t prompt, std::size_t added) const {
  if (prompt <= capacity_.prompt && prompt + added <= capacity_.prompt + capacity_.added) return;
  const std::size_t most = rules_.max_tokens.value_or(kMostTokensWithoutLimit);
  const std::size_t roomy = std::min(std::bit_ceil(prompt), most - 1);
  const worker::Decoder::Capacity capacity{1, roomy, std::min(added, most - roomy)};
  capacity_ = {1, 0, 0};
  try {
    decoder_->reserve(capacity);
    capacity_ = capacity;
  } catch (const worker::Unsupported&) {
    decoder_->reserve({1, prompt, added});  // The spare room may be what it refuses.
  }
}

Bundle::Continuation Generator::generate(std::string_view prompt, const Bundle::TextSink& on_text,
                                         std::optional<std::size_t> new_tokens) const {
  Bundle::Continuation made{.prompt_tokens = tokenize(prompt)};
  const std::size_t most =
      std::min(new_tokens.value_or(rules_.new_tokens),
               rules_.max_tokens.value_or(kMostTokensWithoutLimit) - made.prompt_tokens.size());
  const auto give = [&](const std::string& piece) {
    made.text += piece;
    return piece.empty() || !on_text || on_text(piece);
  };

  const std::scoped_lock lock(mutex_);
  if (most > 0) make_room(made.prompt_tokens.size(), most);
  TextStream stream(detokenizer_, made.prompt_tokens);
  while (made.tokens.size() < most) {
    const auto logits = made.tokens.empty() ? decoder_->resume(made.prompt_tokens)
                                            : decoder_->advance(std::span(made.tokens).last(1));
    const std::int64_t token = choose(logits, made);
    made.is_finished = contains(rules_.end_tokens, token);
    if (made.is_finished) break;
    made.tokens.push_back(token);
    if (!give(stream.add(token))) return made;
  }
  give(stream.pending());
  return made;
}

}  // namespace mlrace::bundle
