#include "quality/perplexity.hpp"

#include <cmath>

#include "fixtures/helpers.hpp"
#include "stats/describe.hpp"
#include "support/random.hpp"
#include "workloads/generate/passage.hpp"

namespace mlrace {
namespace {

// Logits with these probabilities, and an offset that no softmax may mind.
std::vector<float> logits_for(std::vector<float> probabilities, float offset) {
  for (float& value : probabilities) value = std::log(value) + offset;
  return probabilities;
}

TEST(Perplexity, FollowsItsDefinition) {
  const auto ours = logits_for({0.25, 0.75, 0.125, 0.875}, 90);
  const auto theirs = logits_for({0.500001F, 0.499999F, 0.25, 0.75}, -5);
  const Quality quality = perplexity_of(score_tokens(Tokens{0, 0}, ours, theirs), true);
  const double kl = (0.5 * std::log(0.5 / 0.25) + 0.5 * std::log(2.0 / 3) +
                     0.25 * std::log(0.25 / 0.125) + 0.75 * std::log(6.0 / 7)) /
                    2;
  EXPECT_NEAR(quality.value.value_or(0), std::sqrt(32), 1e-3);
  EXPECT_NEAR(quality.reference.value_or(0), std::sqrt(8), 1e-3);
  EXPECT_NEAR(quality.drop.value_or(0), 1, 1e-3);
  EXPECT_NEAR(quality.kl.value_or(0), kl, 1e-4);
  EXPECT_EQ(quality.same_answers, 0.5);
  EXPECT_EQ(quality.examples, 2U);
}

TEST(Perplexity, WithoutAReferenceHasOnlyItsValue) {
  const Quality quality =
      perplexity_of(score_tokens(Tokens{1}, logits_for({0.75, 0.25}, 0), {}), false);
  EXPECT_NEAR(quality.value.value_or(0), 4, 1e-5);
  EXPECT_EQ(quality.drop, std::nullopt);
  EXPECT_EQ(quality.kl, std::nullopt);
}

TEST(Perplexity, RefusesWhatIsNoDistributionOverTheSameTokens) {
  const std::vector<float> two{0, 0};
  EXPECT_THROW(score_tokens(Tokens{0}, std::vector<float>{0, NAN}, two), Error);
  EXPECT_THROW(score_tokens(Tokens{0}, std::vector<float>{0, 0, 0}, two), Error);
  EXPECT_THROW(score_tokens(Tokens{2}, two, two), Error);
}

TEST(Perplexity, IntervalHoldsWhereNeighboursAreAlike) {
  constexpr int kTexts = 400;
  Random random(1);
  int held = 0;
  for (int text = 0; text < kTexts; ++text) {
    std::vector<TokenScore> scores(1020);
    double excess = 0;
    for (TokenScore& score : scores) score.loss = excess = excess / 2 + random.within(0.3F);
    const Quality quality = perplexity_of(scores, true);
    held += quality.drop_low < 0 && quality.drop_high > 0 ? 1 : 0;
  }
  EXPECT_NEAR(held, 0.95 * kTexts, 0.03 * kTexts);
}

TEST(Perplexity, ShareHasWilsonsInterval) {
  EXPECT_NEAR(stats::share_interval(0.9, 100).low, 0.8256, 1e-4);
  EXPECT_NEAR(stats::share_interval(0.9, 100).high, 0.9448, 1e-4);
}

TEST(Perplexity, WindowsAreThoseOfLlamaPerplexity) {
  const auto windows = cut_into_windows({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, {0}, 6);
  EXPECT_THAT(windows, ElementsAre(Tokens{0, 1, 2, 3, 4, 5}, Tokens{0, 7, 8, 9, 10, 11}));
  EXPECT_THAT(Tokens(targets_of(windows[1]).begin(), targets_of(windows[1]).end()),
              ElementsAre(10, 11));
}

}  // namespace
}  // namespace mlrace
