#include <cmath>

#include "agreement/compare_outputs.hpp"
#include "fixtures/helpers.hpp"
#include "fixtures/scripted_race.hpp"
#include "report/case_table.hpp"

namespace mlrace {
namespace {

class AgreementTest : public testing::Test {
 protected:
  Script returning(double value) {
    Script script = steady(100);
    script.outputs = [this, value](const Moment& /*moment*/) { return folder.tensor({value}); };
    return script;
  }

  Result judged(const Script& candidate) {
    scripted.enter(returning(1));
    scripted.enter(candidate);
    return scripted.run().results[1];
  }

  // The reference itself is `own_error` from fp32 in every lower precision.
  Agreement judged_in(const std::string& precision, double error, double own_error) {
    ScriptedRace own;
    own.race.reference.runner = own.add_runner(returning(1));
    own.race.reference.runner_in = [&](const Precision& asked) {
      measured_in.push_back(asked.name());
      return own.add_runner(returning(1 + own_error));
    };
    Script script = returning(1 + error);
    script.effective["precision"] = precision;
    own.enter(script, /*may_be_reference=*/false);
    return own.run().results[0].agreement;
  }

  Strings measured_in;
  TemporaryFolder folder;
  ScriptedRace scripted;
};

TEST_F(AgreementTest, ErrorIsTheRelativeL2) {
  EXPECT_DOUBLE_EQ(relative_error(folder.tensor({3, 4}), folder.tensor({3, 5}), {}), 0.2);
  EXPECT_EQ(relative_error(folder.tensor({0, 0}), folder.tensor({0, 0}), {}), 0);
  EXPECT_EQ(relative_error(folder.tensor({0, 0}), folder.tensor({0, 1e-9}), {}), 1);
  EXPECT_EQ(relative_error(folder.tensor({1, HUGE_VAL}), folder.tensor({1, HUGE_VAL}), {}), 0);
}

TEST_F(AgreementTest, DifferenceBeyondTheFirstChunkCounts) {
  std::vector<double> values(40'000, 1);
  const Path reference = folder.tensor(values);
  values.back() = 3;
  EXPECT_DOUBLE_EQ(relative_error(reference, folder.tensor(values), {}), 0.01);
}

TEST_F(AgreementTest, PaddedPositionsAreLeftOut) {
  const Path inputs = folder.tensor({1, 0}, {1, 2}, "attention_mask");
  const Path reference = folder.tensor({3, 4, 7, 7}, {1, 2, 2});
  EXPECT_EQ(relative_error(reference, folder.tensor({3, 4, 0, NAN}, {1, 2, 2}), inputs), 0);
  EXPECT_GT(relative_error(reference, folder.tensor({3, 5, 7, 7}, {1, 2, 2}), inputs), 0.1);
}

TEST_F(AgreementTest, RoundingErrorMatches) {
  EXPECT_EQ(judged(returning(1 + 2e-6)).agreement.state, AgreementState::match);
}

TEST_F(AgreementTest, SmallestRealMistakeIsNotTimed) {
  const Result result = judged(returning(1 + 1.2e-4));
  EXPECT_EQ(result.status, Status::wrong_output);
  EXPECT_EQ(result.agreement.state, AgreementState::mismatch);
  EXPECT_NEAR(result.agreement.error.value_or(0), 1.2e-4, 1e-9);
  EXPECT_EQ(result.steps, 0);
}

TEST_F(AgreementTest, NanNeverMatches) {
  EXPECT_EQ(judged(returning(NAN)).reason, "its output holds NaN or infinity");
}

TEST_F(AgreementTest, AnotherShapeIsNamed) {
  Script script = steady(100);
  script.outputs = [&](const Moment& /*moment*/) { return folder.tensor({1, 1}, {1, 2}); };
  EXPECT_EQ(judged(script).reason, "its output is 1x2, and the reference's is 1");
}

TEST_F(AgreementTest, LowerPrecisionIsClose) {
  Script script = returning(1.008);
  script.effective["precision"] = "bf16";
  EXPECT_EQ(judged(script).agreement.state, AgreementState::close);
}

TEST_F(AgreementTest, LowerLimitRisesWithTheReferencesOwnErrorUpToACap) {
  using enum AgreementState;
  EXPECT_EQ(judged_in("bf16", 0.02, 0.05).state, close);
  EXPECT_THAT(measured_in, IsEmpty());

  EXPECT_NEAR(judged_in("bf16", 0.09, 0.05).limit.value_or(0), 0.1, 1e-9);
  EXPECT_EQ(judged_in("bf16", 0.09, 0.05).state, close);
  EXPECT_EQ(judged_in("bf16", 0.11, 0.05).state, mismatch);
  EXPECT_EQ(judged_in("bf16", 0.04, 0.001).limit, 0.03);
  EXPECT_EQ(judged_in("bf16", 0.3, 0.3).state, mismatch);
  EXPECT_EQ(judged_in("fp16", 0.1, NAN).limit, 0.005);
}

TEST_F(AgreementTest, PrecisionThatTheReferenceLacksIsScaledByTheNearest) {
  EXPECT_NEAR(judged_in("q5_k_m", 0.25, 0.3).limit.value_or(0), 0.3, 1e-9);
  judged_in("q6_k", 0.1, 0.1);
  judged_in("autocast-bf16", 0.1, 0.1);
  EXPECT_THAT(measured_in, ElementsAre("int4", "int8", "mixed-bf16"));
}

TEST_F(AgreementTest, LimitThatZerosWouldMeetVouchesForNothing) {
  EXPECT_EQ(judged_in("int4", 1.0, 1.0).state, AgreementState::unchecked);
  EXPECT_EQ(judged_in("int4", 1.4, 1.0).state, AgreementState::mismatch);
}

TEST_F(AgreementTest, UsersLimitAppliesOnlyBelowFp32) {
  scripted.race.rules.max_error = 0.2;
  scripted.enter(returning(1));
  for (const auto& [value, precision] : {std::pair{1.15, "int8"}, {1.25, "int8"}, {1.15, "fp32"}}) {
    Script script = returning(value);
    script.effective["precision"] = precision;
    scripted.enter(script);
  }
  const auto results = scripted.run().results;
  EXPECT_EQ(results[1].agreement.state, AgreementState::close);
  EXPECT_THAT(results[2].reason.value_or(""), HasSubstr("raise --max-error"));
  EXPECT_EQ(results[3].status, Status::wrong_output);
}

TEST_F(AgreementTest, ReferenceOfLowerPrecisionDoesNotFaultAnHonestContender) {
  Script half = returning(1.008);
  half.effective["precision"] = "bf16";
  scripted.enter(half);
  scripted.enter(returning(1));
  EXPECT_EQ(scripted.run().results[1].agreement.state, AgreementState::close);
}

TEST_F(AgreementTest, QuantisedModelAloneIsUnchecked) {
  scripted.race.spec.model = "model";
  scripted.race.spec.precision = Precision::int8;
  scripted.enter(returning(1));
  const CaseResult outcome = scripted.run();
  EXPECT_EQ(outcome.results[0].agreement.state, AgreementState::unchecked);
  EXPECT_FALSE(outcome.results[0].agreement.error);
  EXPECT_THAT(join(outcome.verdict.caveats, " "), HasSubstr("the only outputs are in int8"));
  EXPECT_EQ(case_table(outcome, Protocol::race).columns.back().title, "output");
}

TEST_F(AgreementTest, ErrorAgainstAQuantisedReferenceIsNotCalledAgainstFp32) {
  scripted.race.spec.precision = Precision::int8;
  scripted.enter(returning(1));
  scripted.enter(returning(1.01));
  const CaseResult outcome = scripted.run();
  EXPECT_FALSE(outcome.results[0].agreement.error);
  EXPECT_NEAR(outcome.results[1].agreement.error.value_or(0), 0.01, 1e-6);
  EXPECT_EQ(case_table(outcome, Protocol::race).columns.back().title, "error vs int8");
}

TEST_F(AgreementTest, ModelIsCheckedAgainAfterWarmUp) {
  scripted.race.spec.model = "model";
  Script script = steady(100);
  script.outputs = [&](const Moment& moment) {
    return folder.tensor({moment.call > 1 ? 2.0 : 1.0});
  };
  EXPECT_EQ(judged(script).status, Status::wrong_output);
}

TEST_F(AgreementTest, LimitGrowsWithTheReferencesOwnError) {
  scripted.race.reference.exact_runner = scripted.add_runner(returning(1 - 2e-5));
  EXPECT_EQ(judged(returning(1 + 5e-5)).agreement.state, AgreementState::match);
}

TEST_F(AgreementTest, LimitStaysWhereTheReferenceIsExact) {
  scripted.race.reference.exact_runner = scripted.add_runner(returning(1 - 1e-7));
  EXPECT_EQ(judged(returning(1 + 5e-5)).status, Status::wrong_output);
}

TEST_F(AgreementTest, ReferenceNeedNotBeAContender) {
  scripted.race.reference.runner = scripted.add_runner(returning(1));
  scripted.enter(returning(2), false);
  scripted.enter(returning(1), false);
  const CaseResult outcome = scripted.run();
  EXPECT_EQ(outcome.results[0].status, Status::wrong_output);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
}

TEST_F(AgreementTest, WithoutAReferenceTheVerdictSaysUnchecked) {
  scripted.race.reference.runner = scripted.add_runner({[](const Moment& /*moment*/) -> double {
    throw Failure(Status::crashed, "the worker died");
  }});
  scripted.enter(returning(2), false);
  const CaseResult outcome = scripted.run();
  EXPECT_EQ(outcome.results[0].agreement.state, AgreementState::unchecked);
  EXPECT_THAT(
      outcome.verdict.caveats,
      ElementsAre("Agreement is unchecked for a: there is no reference, as the worker died."));
}

class ModelsOwnFaultTest : public AgreementTest {
 protected:
  Script random() {
    Script script = steady(100);
    script.outputs = [this](const Moment& /*moment*/) { return folder.tensor({++draws}); };
    return script;
  }

  // The caveat of a race of built-in stacks, none of which may be blamed.
  std::string caveat() {
    scripted.race.spec.model = "model";
    for (RaceEntry& entry : scripted.race.entries) entry.is_built_in = true;
    const CaseResult outcome = scripted.run();
    for (const Result& result : outcome.results) {
      EXPECT_EQ(result.status, Status::ok) << result.name;
      EXPECT_EQ(result.agreement.state, AgreementState::unchecked) << result.name;
    }
    return outcome.verdict.caveats.at(0);
  }

  double draws = 0;
};

TEST_F(ModelsOwnFaultTest, FirstContenderDrawsRandomNumbers) {
  scripted.race.reference.exact_runner = scripted.add_runner(random());
  scripted.race.reference.exact_is_unoptimized = true;
  scripted.enter(random());
  scripted.enter(random());
  EXPECT_THAT(caveat(), testing::HasSubstr("the model's own output differs from call to call"));
}

TEST_F(ModelsOwnFaultTest, RandomNumbersAreSeenWithoutAWarmUp) {
  scripted.race.rules = {.protocol = Protocol::classic, .warmup = 0};
  Script script = steady(100);
  script.outputs = [this](const Moment& moment) { return folder.tensor({1.0 * moment.call}); };
  scripted.enter(script);
  scripted.enter(returning(-1));
  EXPECT_THAT(caveat(), testing::HasSubstr("the model's own output differs from call to call"));
}

TEST_F(ModelsOwnFaultTest, ReferenceDrawsRandomNumbers) {
  scripted.race.reference.runner = scripted.add_runner(random());
  scripted.enter(returning(-1), false);
  EXPECT_THAT(caveat(), testing::HasSubstr("the model's own output differs from call to call"));
}

TEST_F(AgreementTest, GraphThatAmplifiesRoundingBlamesNobody) {
  scripted.race.reference.exact_runner = scripted.add_runner(returning(1.1));
  scripted.race.reference.exact_is_unoptimized = true;
  const Result result = judged(returning(1.5));
  EXPECT_EQ(result.status, Status::ok);
  EXPECT_EQ(result.agreement.state, AgreementState::unchecked);
}

TEST_F(AgreementTest, GraphThatRoundsWellStillConvicts) {
  scripted.race.reference.exact_runner = scripted.add_runner(returning(1 + 1e-4));
  scripted.race.reference.exact_is_unoptimized = true;
  EXPECT_EQ(judged(returning(1.5)).status, Status::wrong_output);
}

TEST_F(ModelsOwnFaultTest, FirstContenderGivesNan) {
  scripted.enter(returning(NAN));
  scripted.enter(returning(1));
  EXPECT_THAT(caveat(), testing::ContainsRegex("in the model's own run .*NaN"));
}

TEST_F(ModelsOwnFaultTest, ReferenceGivesNan) {
  scripted.race.reference.runner = scripted.add_runner(returning(NAN));
  scripted.enter(returning(1), false);
  EXPECT_THAT(caveat(), testing::ContainsRegex("in the model's own run .*NaN"));
}

}  // namespace
}  // namespace mlrace
