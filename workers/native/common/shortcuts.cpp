#include "common/shortcuts.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace mlrace::worker {
namespace {

using Tokens = Decoder::Tokens;

std::size_t common_start(Tokens one, Tokens other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

// What followed the longest earlier occurrence of the text's end. A longer match is a better
// guess, and earns more tokens.
Tokens look_up(Tokens text) {
  constexpr std::size_t kLeastMatch = 2;
  constexpr std::size_t kMostMatch = 7;
  std::size_t best = 0;
  std::size_t best_end = 0;
  for (std::size_t end = text.size() - 1; end > 0 && best < kMostMatch; --end) {
    std::size_t match = 0;
    while (match < std::min(end, kMostMatch) &&
           text[end - 1 - match] == text[text.size() - 1 - match])
      ++match;
    if (match > best) std::tie(best, best_end) = std::pair(match, end);
  }
  if (best < kLeastMatch) return {};
  return text.subspan(best_end, std::min(best, text.size() - best_end));
}

class ShortcutDecoder final : public Decoder {
 public:
  ShortcutDecoder(std::unique_ptr<Decoder> decoder, Shortcuts shortcuts)
      : decoder_(std::move(decoder)), shortcuts_(std::move(shortcuts)) {}

  [[nodiscard]] StringMap versions() const override { return decoder_->versions(); }
  [[nodiscard]] Settings effective() const override { return decoder_->effective(); }
  [[nodiscard]] Profiler* profiler() const override { return decoder_->profiler(); }
  std::vector<TensorView> watch(Tokens prompts) override { return decoder_->watch(prompts); }

  void reserve(const Capacity& capacity) override {
    if (capacity.rows > 1) throw Unsupported("lookup, draft and reuse take a batch of 1");
    forget();
    decoder_->reserve(capacity_ = capacity);
    if (shortcuts_.draft) shortcuts_.draft->reserve(capacity);
  }

  void release() override {
    forget();
    decoder_->release();
    if (shortcuts_.draft) shortcuts_.draft->release();
  }

  Logits prefill(Tokens prompts, std::size_t kept) override {
    forget();
    return kept == 1 ? resume(prompts) : decoder_->prefill(prompts, kept);
  }

  // A prompt is always read in the same blocks, and only whole ones are kept. So its logits are the
  // same to the bit, whatever came before it.
  Logits resume(Tokens prompt) override {
    constexpr std::size_t kBlock = 64;
    const std::size_t block = shortcuts_.reuses ? kBlock : prompt.size();
    const std::size_t known =
        common_start(prompt.first(prompt.size() - 1), Tokens(text_).first(prompt_));
    forget();
    Logits logits;
    for (std::size_t past = known / block * block; past < prompt.size(); past += block)
      logits =
          decoder_->extend(past, prompt.subspan(past, std::min(block, prompt.size() - past)), 1);
    text_.assign(prompt.begin(), prompt.end());
    prompt_ = prompt.size();
    vocabulary_ = logits.size();
    return logits;
  }

  Logits advance(Tokens tokens) override {
    text_.push_back(tokens.front());
    ++used_;
    if (used_ >= read_.size() || read_[used_] != tokens.front()) {
      read_ = {tokens.front()};
      add_guesses();
      logits_ = decoder_->extend(text_.size() - 1, read_, read_.size());
      used_ = 0;
    }
    return logits_.subspan(used_ * vocabulary_, vocabulary_);
  }

 private:
  void forget() {
    prompt_ = 0;
    read_.clear();
    drafted_.clear();
  }

  void add_guesses() {
    constexpr std::size_t kMostDrafted = 3;
    // One pass may read no more than a prompt, and the last token is never read.
    const std::size_t room = capacity_.prompt + capacity_.added;
    const std::size_t most = std::min(capacity_.prompt, room - std::min(room, text_.size()));
    if (shortcuts_.looks_up) std::ranges::copy(look_up(text_), std::back_inserter(read_));
    if (read_.size() == 1 && shortcuts_.draft) add_drafted(std::min(most, 1 + kMostDrafted));
    read_.resize(std::clamp<std::size_t>(most, 1, read_.size()));
  }

  void add_drafted(std::size_t most) {
    std::size_t past = common_start(Tokens(text_).first(text_.size() - 1), drafted_);
    for (drafted_ = text_; read_.size() < most; drafted_.push_back(read_.back())) {
      Logits logits;
      while (past < drafted_.size()) {
        const std::size_t count = std::min(capacity_.prompt, drafted_.size() - past);
        logits = shortcuts_.draft->extend(past, Tokens(drafted_).subspan(past, count), 1);
        past += count;
      }
      read_.push_back(Greedy::likeliest(logits.first(std::min(logits.size(), vocabulary_))));
    }
    drafted_.resize(past);
  }

  std::unique_ptr<Decoder> decoder_;
  Shortcuts shortcuts_;
  Capacity capacity_;
  std::size_t vocabulary_ = 0;
  std::vector<std::int64_t> text_;     // The prompt, and what has been chosen since.
  std::size_t prompt_ = 0;             // How much of it is a prompt that the decoder still holds.
  std::vector<std::int64_t> drafted_;  // What the draft model has read.
  std::vector<std::int64_t> read_;     // In the latest pass: a chosen token, and the guesses.
  Logits logits_;                      // After each of those.
  std::size_t used_ = 0;               // The place among them of the latest chosen token.
};

}  // namespace

std::unique_ptr<Decoder> with_shortcuts(std::unique_ptr<Decoder> decoder, Shortcuts shortcuts) {
  return std::make_unique<ShortcutDecoder>(std::move(decoder), std::move(shortcuts));
}

}  // namespace mlrace::worker
