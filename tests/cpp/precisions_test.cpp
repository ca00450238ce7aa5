#include "analysis/frontier.hpp"
#include "fixtures/plans.hpp"
#include "fixtures/scripted_race.hpp"
#include "plan/plan_file.hpp"
#include "report/case_table.hpp"

namespace mlrace {
namespace {

Strings precisions_in(const Plan& plan) {
  Strings names;
  for (const Contender& one : plan.contenders)
    names.push_back(one.precision.value_or(Precision::fp64).name());
  return names;
}

TEST(Precisions, OneThatIsNamedMakesOneCaseOfThemAll) {
  const Plan plan = plan_of("gpt2 --task generate --stack torch,OV@BF16,small=llama.cpp@q4_k_m");
  EXPECT_THAT(names_in(plan), ElementsAre("torch", "openvino@bf16", "small"));
  EXPECT_THAT(precisions_in(plan), ElementsAre("fp32", "bf16", "int4"));
  ASSERT_EQ(plan.cases.size(), 1U);
  EXPECT_EQ(plan.cases[0].precision, Precision::any);
  EXPECT_THAT(precisions_in(plan_of("gpt2 --precision int8 --stack torch,ov@bf16")),
              ElementsAre("int8", "bf16"));
}

TEST(Precisions, ListKeepsItsSeparateCases) {
  const Plan plan = plan_of("gpt2 --precision fp32,bf16 --stack torch");
  EXPECT_EQ(plan.cases.size(), 2U);
  EXPECT_EQ(plan.contenders[0].precision, std::nullopt);
}

TEST(Precisions, AnyEntersEachThatTheStackHasForTheTaskAndDevice) {
  const Plan plan =
      plan_of("gpt2 --precision any --stack ort,ort@int8 --set onnxruntime:spinning=false");
  EXPECT_THAT(names_in(plan),
              ElementsAre("onnxruntime@fp32", "onnxruntime@int4", "onnxruntime@int8"));
  EXPECT_EQ(plan.contenders[1].options.at("spinning"), "false");
  EXPECT_TRUE(plan.is_unasked("onnxruntime@int4"));
  EXPECT_FALSE(plan.is_unasked("onnxruntime@fp32"));
  EXPECT_FALSE(plan.is_unasked("onnxruntime@int8"));
  EXPECT_THAT(precisions_in(plan_of("gpt2 --task train --precision any --stack torch")),
              ElementsAre("fp32", "bf16", "mixed-bf16", "mixed-fp16"));
}

TEST(Precisions, UsersFileEntersOnTheStackThatReadsIt) {
  const TemporaryFolder folder;
  const Path file = folder.file("me@home.GGUF", "");
  const Plan plan = plan_of("gpt2 --task generate --stack torch," + file.string());
  EXPECT_THAT(names_in(plan), ElementsAre("torch", "me@home"));
  EXPECT_EQ(plan.contenders[1].stack, "llama.cpp");
  EXPECT_EQ(plan.contenders[1].graph, file.string());
}

TEST(Precisions, WhatCannotBeMeantIsRefused) {
  const StringMap refusals{
      {"--stack torch@int3", "there is no precision 'int3' for torch; did you mean"},
      {"--stack torch@q4_k_m", "there is no precision 'q4_k_m' for torch"},
      {"--stack torch@", "there is no precision '' for torch"},
      {"--stack torch@int8 --precision fp32,bf16", "cannot list both fp32 and bf16"},
      {"--precision any,int8", "cannot list both any and int8"},
      {"--task generate --stack absent.gguf", "there is no file absent.gguf"},
      {"--chat true", "--chat needs --task generate"},
      {"--precision any --stack all", "at most 64 contenders"}};
  for (const auto& [flags, words] : refusals) {
    const std::string line = "gpt2 " + flags;
    EXPECT_THAT([&] { plan_of(line); }, testing::ThrowsMessage<InputError>(HasSubstr(words)))
        << flags;
  }
}

Result ranked(const std::string& name, double ratio, double mib, double kl) {
  return {.name = name,
          .latency_ms = {.median = ratio},
          .ratio = {ratio},
          .peak_rss_mib = mib,
          .agreement = {kl < 1e-9 ? AgreementState::match : AgreementState::close},
          .quality = Quality{.kl = kl}};
}

TEST(Frontier, HoldsThoseThatNobodyBeatsInEverything) {
  CaseResult outcome{.verdict = {.fastest = {"fast"}},
                     .results = {ranked("exact", 4, 500, 1e-11), ranked("rounds better", 5, 900, 0),
                                 ranked("fast", 1, 200, 0.05), ranked("small", 2, 100, 0.06),
                                 ranked("beaten", 2, 200, 0.06), ranked("over", 0.5, 50, 0.01)}};
  outcome.results.back().status = Status::wrong_output;
  EXPECT_THAT(frontier_of(outcome), ElementsAre("fast", "small", "exact"));
}

// Gives each contender the rise in perplexity that the test has set.
class ScriptedGrader final : public Grader {
 public:
  void examine(const std::string& /*contender*/, Runner& /*runner*/) override {}
  std::optional<Quality> grade(const std::string& contender, bool /*may_be_reference*/,
                               Runner* /*reference*/) override {
    const double rise = rises[contender];
    return Quality{.metric = Quality::kPerplexity,
                   .value = 10 * (1 + rise),
                   .reference = 10,
                   .drop = rise,
                   .drop_bound = rise + 0.01,
                   .kl = divergences[contender]};
  }
  std::map<std::string, double> rises;
  std::map<std::string, double> divergences;
};

class MixedRaceTest : public testing::Test {
 protected:
  MixedRaceTest() {
    scripted.race.spec = {.model = "m",
                          .task = Task::named("generate"),
                          .precision = Precision::any,
                          .new_tokens = 9};
  }

  Script giving(double output, double ms = 100) {
    Script script = steady(ms);
    script.outputs = [=, this](const Moment& /*moment*/) {
      return folder.tensors({{"output", {output}}});
    };
    return script;
  }

  RaceEntry& enter(Script script, const Precision& precision) {
    scripted.enter(std::move(script),
                   scripted.race.entries.empty() && precision == Precision::fp32);
    scripted.race.entries.back().precision = precision;
    return scripted.race.entries.back();
  }

  TemporaryFolder folder;
  ScriptedRace scripted;
  ScriptedGrader grader;
};

TEST_F(MixedRaceTest, VerdictIsAmongThoseWithinTheLimitAndTheRestAreTimedApart) {
  scripted.race.grader = &grader;
  scripted.race.rules.max_drop = 0.05;
  grader.rises = {{"b", 0.01}, {"c", 0.2}};
  enter(giving(1, 400), Precision::fp32);
  enter(giving(1.5, 200), Precision::int8);
  enter(giving(2, 100), Precision::int4);
  const CaseResult outcome = scripted.run();
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
  EXPECT_THAT(outcome.verdict.caveats, IsEmpty());
  const Result& over = outcome.result_of("c");
  EXPECT_EQ(over.reason,
            "its perplexity is 12.00 against the reference's 10.00, a rise of 20.00%, over "
            "--max-drop 5%");
  EXPECT_EQ(over.latency_ms.median, 100);
  EXPECT_EQ(over.ratio.value, std::nullopt);
  EXPECT_THAT(
      render_text(case_conclusion(outcome, {}), {}),
      HasSubstr("Take b: the fastest, and 2.0x as fast as a. Its perplexity is 1.0% higher."));
}

TEST_F(MixedRaceTest, LimitOnQualityDoesNotExcuseFp32) {
  scripted.race.grader = &grader;
  scripted.race.rules.max_drop = 0.05;
  enter(giving(1), Precision::fp32);
  enter(giving(1.001), Precision::fp32).approximation = "it rounds";
  enter(giving(1.1), Precision::fp32).approximation = "it rounds";
  const CaseResult outcome = scripted.run();
  EXPECT_EQ(outcome.result_of("b").status, Status::ok);
  EXPECT_EQ(outcome.result_of("c").status, Status::wrong_output);
}

TEST_F(MixedRaceTest, FileOfAnotherModelIsCaughtEvenIfItsPerplexityIsLower) {
  scripted.race.grader = &grader;
  scripted.race.rules.max_drop = 0.05;
  grader.rises = {{"b", -0.1}};
  grader.divergences = {{"b", 0.3}};
  enter(giving(1), Precision::fp32);
  Script file = giving(1.2);
  file.effective = {{"precision", "q3_k_s"}};
  enter(file, Precision::unknown);
  const Result result = scripted.run().result_of("b");
  EXPECT_THAT(result.reason.value_or(""), HasSubstr("the file may be of another model"));
  EXPECT_EQ(result.entered_in, Precision::named("q3_k_s"));
}

TEST_F(MixedRaceTest, StackThatIsWrongInFp32IsOutAtEveryPrecision) {
  enter(giving(1), Precision::fp32);
  // Its check would pass, so only the finding on the fp32 contender can put it out.
  enter(giving(1.01), Precision::int8).in_fp32 = {"stack", scripted.add_runner(giving(1))};
  enter(giving(1.01), Precision::fp32).in_fp32 = {"stack"};
  EXPECT_THAT(scripted.run().result_of("b").reason.value_or(""),
              HasSubstr("in fp32, its output is 1.0e-02"));
}

TEST_F(MixedRaceTest, ModelThatDoesNotFitInFp32IsCheckedOnTwoLayers) {
  scripted.race.reference.why_missing = "it is too large";
  scripted.race.shortened_reference = {.runner = scripted.add_runner(giving(3))};
  enter(giving(1), Precision::int4).in_fp32 = {"right", nullptr, scripted.add_runner(giving(3))};
  enter(giving(1), Precision::int4).in_fp32 = {"wrong", nullptr, scripted.add_runner(giving(4))};
  const CaseResult outcome = scripted.run();
  EXPECT_THAT(
      outcome.verdict.caveats,
      Contains("As for a, it is checked in fp32 on two layers, as all do not fit in memory."));
  EXPECT_THAT(outcome.result_of("b").reason.value_or(""), HasSubstr("in fp32, on two layers, its"));
}

TEST_F(MixedRaceTest, StackThatCanBeCheckedNeitherWayIsSaidToBeSo) {
  scripted.race.reference.runner = scripted.add_runner(giving(1));
  enter(giving(1.01), Precision::bf16).in_fp32.is_too_large = true;
  EXPECT_THAT(scripted.run().verdict.caveats,
              Contains("As for a, it is not checked in fp32, which does not fit in memory."));
}

TEST_F(MixedRaceTest, TwoLayersSpareTheWholeItsCheckUnlessTheyDoNotRun) {
  scripted.race.reference.runner = scripted.add_runner(giving(1));
  scripted.race.shortened_reference = {.runner = scripted.add_runner(giving(3))};
  Script failing = giving(3);
  failing.ms = [](const Moment& /*moment*/) -> double { throw Failure(Status::crashed, "no"); };
  // The whole would fail its check in both.
  for (const Script& shortened : {giving(3), failing}) {
    enter(giving(1.01), Precision::bf16).in_fp32 = {"", scripted.add_runner(giving(2)),
                                                    scripted.add_runner(shortened)};
  }
  const CaseResult outcome = scripted.run();
  EXPECT_EQ(outcome.result_of("a").agreement.state, AgreementState::close);
  EXPECT_EQ(outcome.result_of("a").agreement.note, std::nullopt);
  EXPECT_THAT(outcome.result_of("b").reason.value_or(""),
              HasSubstr("in fp32, its output is 1.0e+00"));
}

TEST(Precisions, KerasSuiteHasTheFrameworksOwnDefaultsOnlyOnAGpu) {
  const auto count_defaults = [](const std::string& device) {
    const Catalogue catalogue = load_catalogue(Path(MLRACE_SOURCE_DIR) / "data");
    Options flags;
    flags.set(option::kSuite, {"keras-2024"});
    flags.set(option::kDevice, {device});
    return std::ranges::count_if(read_plan_file(flags, catalogue).workloads,
                                 [](const PlanPart& one) {
                                   return contains(one.options.all(option::kPrecision), "default");
                                 });
  };
  EXPECT_EQ(count_defaults("cpu"), 0);
  EXPECT_EQ(count_defaults("cuda:1"), 6);
}

TEST_F(MixedRaceTest, PrefillAndDecodeHaveTheirOwnWinners) {
  for (const auto& [whole, first] :
       {std::pair(500, 400), std::pair(1000, 100), std::pair(900, 200)}) {
    Script script = giving(1, whole);
    script.first_token_ms = first;
    enter(script, Precision::fp32);
  }
  const CaseResult outcome = scripted.run();
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("a"));
  EXPECT_THAT(render_text(case_conclusion(outcome, {}), {}),
              HasSubstr("In prefill, b is fastest; c, the next, takes 2.00x as long. "
                        "In decode, a is fastest; c, the next, takes 7.00x as long.\n"));
}

}  // namespace
}  // namespace mlrace
