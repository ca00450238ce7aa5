#include "analysis/answers.hpp"

#include <cmath>

#include "fixtures/helpers.hpp"
#include "report/csv.hpp"
#include "report/render.hpp"

namespace mlrace {
namespace {

class AnswersTest : public testing::Test {
 public:
  AnswersTest() { run.plan.contenders = {{"a", "a"}, {"b", "b"}, {"c", "c"}}; }

  // A time of 0 stands for out of memory.
  CaseResult& add(const std::string& model, int seq, const std::vector<double>& ms) {
    CaseResult outcome{.spec = {model, Task::named("forward"), 1, seq}};
    double best = HUGE_VAL;
    for (const double time : ms) best = time > 0 ? std::min(best, time) : best;
    for (std::size_t index = 0; index < ms.size(); ++index) {
      const Contender& contender = run.plan.contenders[index];
      const double time = ms[index];
      const double ratio = time / best;
      const double margin = time == best ? 1 : 1.1;
      outcome.results.push_back(time == 0 ? failed_result(contender, Status::out_of_memory, "")
                                          : Result{.name = contender.name,
                                                   .latency_ms = {time, time - 1, time + 1, time},
                                                   .ratio = {ratio, ratio / margin, ratio * margin},
                                                   .peak_rss_mib = 10 * time});
    }
    run.plan.cases.push_back(outcome.spec);
    return run.cases[run.cases.size()] = outcome;
  }

  Answer ask(const Question& question) {
    run.plan.study.questions = {question};
    return answer_questions(run).at(0);
  }

  mlrace::Run run;
};

double value_of(const Answer& answer, const std::string& subject) {
  const auto found = std::ranges::find(answer.findings, subject, &Finding::subject);
  return found == answer.findings.end() ? NAN : found->estimate.value.value_or(NAN);
}

TEST_F(AnswersTest, MeansCoverOnlyTheCasesThatAllRan) {
  add("m", 8, {10, 20, 30});
  add("m", 16, {30, 40, 50});
  add("m", 32, {1000, 0, 1000});
  const Answer answer = ask({.kind = QuestionKind::mean, .figures = {{"b", 823}}});
  EXPECT_EQ(value_of(answer, "a"), 20);
  EXPECT_EQ(answer.findings[1].estimate.low, 29);
  EXPECT_EQ(answer.findings[1].published, 823);
  EXPECT_THAT(answer.left_out, ElementsAre("m, batch 1 x seq 32: b out_of_memory"));
}

TEST_F(AnswersTest, MemoryOnAGpuIsTheCards) {
  CaseResult& outcome = add("m", 8, {10, 20, 30});
  outcome.spec.device = {DeviceType::cuda};
  for (Result& result : outcome.results)
    result.card.peak_device_mib = result.name == "a" ? 900 : 50;
  const Answer answer = ask({.kind = QuestionKind::memory});
  EXPECT_EQ(answer.unit, "peak GPU MiB");
  EXPECT_EQ(answer.findings.front().subject, "a");
  EXPECT_EQ(value_of(answer, "a"), 900);
}

TEST_F(AnswersTest, FrameworksOwnDefaultsAreAnsweredApart) {
  add("m", 8, {10, 10, 10});
  add("m", 8, {4, 4, 4}).spec.precision = Precision::framework_default;
  run.plan.cases.back().precision = Precision::framework_default;
  add("other", 8, {30, 30, 30});
  run.plan.study.questions = {{.kind = QuestionKind::mean, .title = "Mean"}};
  const auto answers = answer_questions(run);
  ASSERT_EQ(answers.size(), 2U);
  EXPECT_EQ(answers[0].question.title, "Mean, with each framework's own TF32 default");
  EXPECT_EQ(value_of(answers[0], "a"), 17);
  EXPECT_EQ(answers[1].question.title, "Mean, like for like");
  EXPECT_EQ(value_of(answers[1], "a"), 20);
}

TEST_F(AnswersTest, GainIsAGeometricMeanByModelAndByShapeInBothDirections) {
  add("m", 8, {40, 10, 5});
  add("m", 16, {10, 10, 5});
  add("n", 8, {10, 40, 5});
  add("n", 16, {10, 40, 5});
  const Answer answer = ask({QuestionKind::gain, "", {"b"}, {"a"}});
  EXPECT_NEAR(value_of(answer, "m"), 2, 1e-9);
  EXPECT_NEAR(value_of(answer, "n"), 0.25, 1e-9);
  EXPECT_NEAR(value_of(answer, "batch 1 x seq 16"), 0.5, 1e-9);
  EXPECT_NEAR(value_of(answer, "all"), std::sqrt(0.5), 1e-9);
  // Each case's margin is log(1.1) x sqrt(2); four halve it, and two models' launches add 1.96%.
  const Estimate all = answer.findings.back().estimate;
  EXPECT_NEAR(std::log(all.high.value_or(0) / all.value.value_or(1)),
              std::hypot(std::log(1.1) * std::sqrt(0.5), 0.0196), 1e-9);
}

TEST_F(AnswersTest, BestOfSeveralIsNamedBesideThePublishedBest) {
  add("m", 8, {30, 10, 15}).spec.workload = "fit";
  run.plan.study.published_ms["fit"] = {{"a", 8}, {"b", 4}, {"c", 2}};
  const Finding finding = ask({QuestionKind::gain, "", {"b", "c"}, {"a"}}).findings.at(0);
  EXPECT_NEAR(finding.estimate.value.value_or(0), 3, 1e-9);
  EXPECT_NEAR(finding.published.value_or(0), 4, 1e-9);
  EXPECT_EQ(finding.remark, "b; published: c");
}

TEST_F(AnswersTest, CaseWithoutAnIntervalLeavesTheMeanWithoutOne) {
  add("m", 8, {10, 20, 30});
  add("m", 16, {10, 20, 30}).results[1].ratio = {2};
  EXPECT_EQ(ask({QuestionKind::gain, "", {"a"}, {"b"}}).findings.back().estimate.low, std::nullopt);
}

TEST_F(AnswersTest, StudentIsComparedOnSharedShapesAndAllowsForDrift) {
  add("student", 8, {1000, 2000, 0});
  add("student", 16, {10, 10, 10});
  add("teacher", 8, {2000, 4000, 10});
  const Finding finding =
      ask({QuestionKind::distilled, "", {"student"}, {"teacher"}}).findings.at(0);
  EXPECT_NEAR(finding.estimate.value.value_or(0), 0.5, 1e-9);
  EXPECT_GT(finding.estimate.high, 0.55);
  EXPECT_EQ(finding.cases, 1);
}

TEST_F(AnswersTest, StudentOnASlowedMachineMayStillTakeHalfTheTime) {
  add("student", 8, {1600}).results[0].yardstick_ms = 1.6;
  add("teacher", 8, {2000}).results[0].yardstick_ms = 1;
  const Estimate share =
      ask({QuestionKind::distilled, "", {"student"}, {"teacher"}}).findings.at(0).estimate;
  EXPECT_NEAR(share.value.value_or(0), 0.8, 1e-9);
  EXPECT_NEAR(share.low.value_or(0), 0.5 / std::exp(0.1), 0.001);
}

TEST_F(AnswersTest, WhoeverRunsOutMostComesFirstAndThenTheHungriest) {
  add("m", 8, {20, 10, 30});
  add("m", 64, {20, 0, 30});
  add("m", 32, {20, 0, 30});
  const auto findings = ask({QuestionKind::memory}).findings;
  EXPECT_EQ(findings.at(0).subject + findings.at(1).subject, "bc");
  EXPECT_EQ(findings.at(0).remark, "ran out in 2 cases, first on m, batch 1 x seq 32");
}

TEST_F(AnswersTest, QuestionOnAbsentContendersSaysSo) {
  add("m", 8, {10, 20, 30});
  EXPECT_THAT(ask({QuestionKind::gain, "Gone", {"z"}, {"a"}}).findings, IsEmpty());
  EXPECT_THAT(render(run, Format::table),
              HasSubstr("Gone\n  This run has no case that answers it."));
}

TEST_F(AnswersTest, LegacyCsvHasSecondsOrNotApplicable) {
  run.plan.models = {{"m"}, {"=n"}};
  add("m", 64, {250});
  add("m", 8, {12});
  add("=n", 8, {0});
  EXPECT_EQ(render_legacy_csv(run), "model,1x8,1x64\r\nm,0.012,0.25\r\n'=n,N/A,N/A\r\n");
}

}  // namespace
}  // namespace mlrace
