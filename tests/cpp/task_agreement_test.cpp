#include <cmath>

#include "agreement/compare_tokens.hpp"
#include "agreement/compare_training.hpp"
#include "fixtures/helpers.hpp"
#include "fixtures/scripted_race.hpp"

namespace mlrace {
namespace {

using Values = std::vector<double>;

class TaskAgreementTest : public testing::Test {
 protected:
  // `trained` and `frozen` say which tensors move with each step.
  Script training(const Values& losses, const Values& trained = {1, 1, 1},
                  const Values& frozen = {0}) {
    Script script = steady(100);
    script.outputs = [=, this](const Moment& moment) {
      const auto sums = [&](Values moves) {
        for (double& sum : moves) sum *= moment.call;
        return moves;
      };
      return folder.tensors({{"loss", {losses.at(static_cast<std::size_t>(moment.call - 1))}},
                             {"trained_weights", sums(trained)},
                             {"frozen_weights", sums(frozen)}});
    };
    return script;
  }

  // At each of three positions, the reference's second choice is 9: far behind, level, far behind.
  Script generating(const Values& tokens, double logit = 1) {
    Script script = steady(100);
    script.outputs = [=, this](const Moment& /*moment*/) {
      return folder.tensors({{"tokens", tokens, {1, 3}},
                             {"logits", {logit}},
                             {"top_tokens", {5, 9, 6, 9, 7, 9}, {1, 3, 2}},
                             {"top_logits", {2, 1, 2, 2 - 1e-6, 2, 1}, {1, 3, 2}},
                             {"logits_rms", {1, 1, 1}}});
    };
    return script;
  }

  Result judged(const Comparator& comparator, const Script& candidate) {
    scripted.race.reference.comparator = &comparator;
    scripted.enter(&comparator == &token_comparator() ? generating({5, 6, 7})
                                                      : training({2, 1.5, 1}));
    scripted.enter(candidate, false);
    outcome = scripted.run();
    return outcome.results[1];
  }

  TemporaryFolder folder;
  ScriptedRace scripted;
  CaseResult outcome;
};

TEST_F(TaskAgreementTest, LossThatFollowsTheReferenceMatches) {
  const Result result = judged(training_comparator(), training({2, 1.501, 1.002}));
  EXPECT_EQ(result.agreement.state, AgreementState::match);
  EXPECT_NEAR(result.agreement.error.value_or(0), 1e-3, 1e-9);
}

TEST_F(TaskAgreementTest, AnotherFirstLossIsWrong) {
  EXPECT_EQ(judged(training_comparator(), training({2.001, 1.5, 1})).reason,
            "its loss in step 1 is 2.001, and the reference's is 2");
}

TEST_F(TaskAgreementTest, AnotherLearningRateIsWrong) {
  EXPECT_EQ(judged(training_comparator(), training({2, 1.45, 0.9})).reason,
            "its loss in step 2 is 1.45, and the reference's is 1.5");
}

TEST_F(TaskAgreementTest, WeightsThatStayAreWrong) {
  EXPECT_EQ(judged(training_comparator(), training({2, 1.5, 1}, {1, 0, 0})).reason,
            "only 1 of its 3 trained tensors moved");
}

TEST_F(TaskAgreementTest, AdaptersNeedOnlyTheFirstLoss) {
  EXPECT_EQ(judged(adapter_comparator(), training({2, 1.9, 1.8})).status, Status::ok);
}

TEST_F(TaskAgreementTest, FrozenWeightThatMovesIsWrong) {
  EXPECT_EQ(judged(adapter_comparator(), training({2, 1.5, 1}, {1}, {0, 1})).reason,
            "1 of its 2 frozen tensors moved");
}

TEST_F(TaskAgreementTest, LossThatDivergesLaterIsWrong) {
  EXPECT_EQ(judged(adapter_comparator(), training({2, 1.5, NAN})).reason,
            "its loss is NaN or infinite");
}

TEST_F(TaskAgreementTest, LossBelowFp32MustKeepPaceWithTheReference) {
  const auto comparator = make_drift_comparator(/*only_adapters=*/false, /*steps_a_call=*/4);
  ASSERT_EQ(comparator->calls_to_check(), 7);
  const auto files = [&](const Values& losses) {
    OutputFiles written;
    for (const double loss : losses) written.push_back(folder.tensors({{"loss", {loss}}}));
    return written;
  };
  const OutputFiles reference = files({2, 1.8, 1.6, 1.4, 1.2, 1, 0.8});
  const Tolerance in_bf16{.reduced_limit = 0.03};
  const OutputFiles scattered = files({2.03, 1.8, 1.66, 1.41, 1.25, 1, 0.85});
  const OutputFiles lagging = files({2, 1.85, 1.7, 1.55, 1.4, 1.25, 1.1});

  EXPECT_FALSE(comparator->compare(reference, scattered, in_bf16).is_mismatch());
  EXPECT_TRUE(comparator->compare(reference, lagging, in_bf16).is_mismatch());
  EXPECT_FALSE(training_comparator().compare(reference, lagging, in_bf16).is_mismatch());
}

TEST_F(TaskAgreementTest, SameTokensMatch) {
  EXPECT_EQ(judged(token_comparator(), generating({5, 6, 7})).agreement.state,
            AgreementState::match);
}

TEST_F(TaskAgreementTest, NearTieIsCloseAndNamed) {
  EXPECT_EQ(judged(token_comparator(), generating({5, 9, 3})).agreement.state,
            AgreementState::close);
  EXPECT_THAT(outcome.verdict.caveats,
              Contains("As for b, it parts from the reference at a near-tie, token 2 of row 1."));
}

TEST_F(TaskAgreementTest, ClearSecondChoiceIsWrong) {
  EXPECT_EQ(judged(token_comparator(), generating({5, 6, 9})).reason,
            "its token 3 of row 1 is 9, where the reference clearly chose 7");
}

TEST_F(TaskAgreementTest, UnlikelyTokenAtANearTieIsWrong) {
  EXPECT_EQ(judged(token_comparator(), generating({5, 8, 7})).status, Status::wrong_output);
}

TEST_F(TaskAgreementTest, RightTokensFromWrongLogitsAreWrong) {
  EXPECT_EQ(judged(token_comparator(), generating({5, 6, 7}, 1.01)).status, Status::wrong_output);
}

TEST_F(TaskAgreementTest, BugThatLowerPrecisionWouldHideIsFoundInFp32) {
  scripted.race.spec.precision = Precision::bf16;
  scripted.race.reference = {.runner = scripted.add_runner(generating({5, 6, 7})),
                             .comparator = &token_comparator()};
  for (const double logit : {1.0, 1.005}) {
    scripted.enter(generating({5, 6, 7}, 1.01), false);
    scripted.race.entries.back().in_fp32.whole = scripted.add_runner(generating({5, 6, 7}, logit));
  }
  outcome = scripted.run();
  EXPECT_EQ(outcome.results[0].agreement.state, AgreementState::close);
  EXPECT_THAT(outcome.results[1].reason.value_or(""), HasSubstr("in fp32, its output is 5.0e-03"));
}

}  // namespace
}  // namespace mlrace
