#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "quality/grade.hpp"
#include "quality/perplexity.hpp"
#include "quality/proof.hpp"
#include "race/verdict.hpp"
#include "report/sentence.hpp"
#include "support/random.hpp"

namespace mlrace {
namespace {

// How a candidate differs from a reference that is right on 80% of all examples.
struct Flips {
  double lost = 0;
  double won = 0;
};

// The share of searches in which any of the candidates is shown to be within the limit.
double share_taken(Flips flips, std::size_t examples, std::size_t candidates, double limit) {
  constexpr int kSearches = 400;
  const auto scorer = make_scorer(AnswerKind::one_class, {.labels = {"a", "b"}});
  Random random(examples + candidates);
  const auto chance = [&](double share) { return random.within(0.5) + 0.5 < share; };
  const Answers labels(examples, Numbers{0});
  Answers reference = labels;
  Answers answers = labels;
  const auto value_of = [](Prediction& answer) -> auto& { return std::get<Numbers>(answer)[0]; };
  int taken = 0;
  for (int search = 0; search < kSearches; ++search) {
    for (Prediction& answer : reference) value_of(answer) = chance(0.8) ? 0 : 1;
    bool is_any_shown = false;
    for (std::size_t candidate = 0; candidate < candidates && !is_any_shown; ++candidate) {
      for (std::size_t at = 0; at < examples; ++at) {
        const std::int64_t before = value_of(reference[at]);
        const bool changes = chance(before == 0 ? flips.lost / 0.8 : flips.won / 0.2);
        value_of(answers[at]) = changes ? 1 - before : before;
      }
      is_any_shown =
          is_shown_within(grade(*scorer, answers, {&labels, &reference, candidates}), limit);
    }
    taken += is_any_shown ? 1 : 0;
  }
  return static_cast<double>(taken) / kSearches;
}

TEST(QualityLimit, DropJustOverItIsTakenInAtMostOneSearchOfTwenty) {
  for (const std::size_t candidates : {1U, 4U, 16U}) {
    // The fewest examples that can show it are where a rare loss is likeliest to be missed.
    const auto fewest = static_cast<std::size_t>(stats::examples_to_prove(0.02, candidates));
    for (const std::size_t examples : {fewest, 2 * fewest}) {
      for (const double won : {0.0, 0.005, 0.05}) {
        EXPECT_LE(share_taken({0.0201 + won, won}, examples, candidates, 0.02), 0.05)
            << candidates << " candidates, " << examples << " examples, " << won << " won";
      }
    }
  }
}

TEST(QualityLimit, HarmlessCandidateIsTakenGivenEnoughExamples) {
  EXPECT_GT(share_taken({0.005, 0.005}, 1000, 1, 0.02), 0.95);
  EXPECT_EQ(share_taken({0, 0}, 189, 1, 0.02), 1);
  EXPECT_EQ(share_taken({0, 0}, 188, 1, 0.02), 0);
}

TEST(QualityLimit, RiseInPerplexityJustOverItIsSeldomTakenEither) {
  constexpr std::size_t kCandidates = 12;
  constexpr int kSearches = 200;
  Random random(1);
  int taken = 0;
  for (int search = 0; search < kSearches; ++search) {
    bool is_any_shown = false;
    for (std::size_t candidate = 0; candidate < kCandidates; ++candidate) {
      std::vector<TokenScore> scores(512);
      for (TokenScore& score : scores) score.loss = std::log(1.0501) + random.within(0.5);
      is_any_shown |= is_shown_within(perplexity_of(scores, true, kCandidates), 0.05);
    }
    taken += is_any_shown ? 1 : 0;
  }
  EXPECT_LE(taken, kSearches / 20);
}

TEST(QualityLimit, TooFewExamplesAreNamedWithWhatTheyCanShow) {
  EXPECT_EQ(why_too_few(100, 3, 0.02),
            "With 100 examples, nothing below fp32 can be shown to be within --max-drop 2%. That "
            "takes at least 281 examples, and these can show 5.5% at best.");
  EXPECT_EQ(why_too_few(281, 3, 0.02), std::nullopt);
  EXPECT_THAT(why_too_few(9000, 1, 0).value_or(""), testing::HasSubstr("No number of examples"));
}

TEST(QualityLimit, UncheckedLeaderIsNotTakenBesideCheckedOnes) {
  const auto timed = [](const char* name, double ratio, AgreementState state) {
    return Result{.name = name,
                  .stack = name,
                  .ratio = {ratio, 0.95 * ratio, 1.05 * ratio},
                  .agreement = {state}};
  };
  CaseResult outcome{.verdict = {VerdictKind::winner, {"mine"}, {}, Choice{"mine", 0}},
                     .results = {timed("torch", 6, AgreementState::match),
                                 timed("mine", 1, AgreementState::unchecked),
                                 timed("openvino", 2, AgreementState::match)}};
  choose_among_checked(outcome);
  EXPECT_EQ(advice_sentence(outcome, {}),
            "Take openvino: the fastest of those whose outputs were checked, and 3.0x as fast as "
            "torch.");
}

TEST(Sample, GivesEachClassOfASortedListItsShare) {
  std::vector<int> classes(900);
  for (std::size_t at = 0; at < classes.size(); ++at) classes[at] = static_cast<int>(at / 300);
  Random(4).bring_sample_forward(classes, 6);
  EXPECT_THAT(std::vector(classes.begin(), classes.begin() + 6),
              testing::ElementsAre(0, 0, 1, 1, 2, 2));
  EXPECT_TRUE(std::ranges::is_sorted(std::span(classes).subspan(6)));
}

}  // namespace
}  // namespace mlrace
