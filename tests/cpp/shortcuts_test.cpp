#include "common/shortcuts.hpp"

#include <numeric>
#include <random>
#include <utility>

#include <gtest/gtest.h>

namespace mlrace::worker {
namespace {

using TokenList = std::vector<std::int64_t>;

// Its likeliest token mostly follows from the last two, so its texts repeat. Every seventh depends
// on all that it has read, so a token that was wrongly kept or dropped shows.
class ToyDecoder final : public Decoder {
 public:
  static constexpr std::size_t kVocabulary = 5;

  explicit ToyDecoder(std::size_t* passes = nullptr, std::int64_t quirk = 0)
      : passes_(passes), quirk_(quirk) {}

  [[nodiscard]] StringMap versions() const override { return {}; }
  [[nodiscard]] Settings effective() const override { return {}; }
  void reserve(const Capacity& capacity) override { capacity_ = capacity; }
  void release() override {}
  Logits prefill(Tokens prompts, std::size_t kept) override { return extend(0, prompts, kept); }
  Logits advance(Tokens tokens) override { return extend(read_.size(), tokens, 1); }

  Logits extend(std::size_t past, Tokens tokens, std::size_t kept) override {
    EXPECT_LE(past, read_.size());
    EXPECT_LE(tokens.size(), capacity_.prompt);
    EXPECT_LT(past + tokens.size(), capacity_.prompt + capacity_.added);
    if (passes_ != nullptr) ++*passes_;
    read_.resize(past);
    logits_.clear();
    for (const std::int64_t token : tokens) {
      std::int64_t next = token + 2 * (read_.empty() ? 0 : read_.back()) + 1;
      read_.push_back(token);
      if (read_.size() % 7 == 0) next += std::accumulate(read_.begin(), read_.end(), quirk_);
      logits_.resize(logits_.size() + kVocabulary);
      logits_[logits_.size() - 1 - static_cast<std::size_t>(next) % kVocabulary] = 1;
    }
    return Logits(logits_).last(kept * kVocabulary);
  }

 private:
  std::size_t* passes_;
  std::int64_t quirk_;
  Capacity capacity_;
  TokenList read_;
  std::vector<float> logits_;
};

TokenList continuation_by(Decoder& decoder, const TokenList& prompt, std::size_t added) {
  TokenList made{Greedy::likeliest(decoder.resume(prompt))};
  while (made.size() < added)
    made.push_back(Greedy::likeliest(decoder.advance(std::span(made).last(1))));
  return made;
}

TEST(Shortcuts, LeaveEveryTextAsItIsAndSavePasses) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int kind = 0; kind < 3; ++kind) {
    std::size_t plain_passes = 0;
    std::size_t passes = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const Decoder::Capacity capacity{1, 1 + random() % 200, 1 + random() % 40};
      ToyDecoder plain(&plain_passes);
      const auto quick =
          with_shortcuts(std::make_unique<ToyDecoder>(&passes),
                         {.reuses = kind == 2,
                          .looks_up = kind != 1,
                          .draft = kind > 0 ? std::make_unique<ToyDecoder>(nullptr, 1) : nullptr});
      plain.reserve(capacity);
      quick->reserve(capacity);
      TokenList prompt;
      for (int turn = 0; turn < 3; ++turn) {
        prompt.resize(random() % (prompt.size() + 1));
        while (prompt.size() < capacity.prompt)
          prompt.push_back(std::int64_t{1} + static_cast<int>(random() % 4));
        ASSERT_EQ(continuation_by(*quick, prompt, capacity.added),
                  continuation_by(plain, prompt, capacity.added));
      }
    }
    EXPECT_LT(passes, plain_passes * 9 / 10) << kind;
  }
}

TEST(Shortcuts, ReuseOnlyWholeBlocksAndNothingInARace) {
  std::size_t passes = 0;
  const auto decoder = with_shortcuts(std::make_unique<ToyDecoder>(&passes), {.reuses = true});
  decoder->reserve({1, 200, 1});
  TokenList prompt(200, 1);
  decoder->resume(prompt);
  EXPECT_EQ(std::exchange(passes, 0), 4);
  prompt[130] = 2;
  decoder->resume(prompt);
  EXPECT_EQ(std::exchange(passes, 0), 2);
  decoder->prefill(prompt, 1);
  EXPECT_EQ(passes, 4);
}

}  // namespace
}  // namespace mlrace::worker
