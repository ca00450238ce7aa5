#include "domain/json.hpp"
#include "fixtures/helpers.hpp"
#include "report/render.hpp"
#include "report/run_document.hpp"
#include "report/sentence.hpp"

namespace mlrace {
namespace {

using namespace std::string_literals;

Result measured(const std::string& name, double ms, double ratio) {
  return {.name = name,
          .stack = name,
          .steps = 12,
          .latency_ms = {ms, ms * 0.9, ms * 1.1, ms},
          .throughput = {1000 / ms},
          .ratio = {ratio, ratio * 0.95, ratio * 1.05},
          .cold = {1500, 250},
          .peak_rss_mib = 400,
          .agreement = {AgreementState::match, 1e-7}};
}

CaseResult outcome_of(VerdictKind kind, const Strings& fastest) {
  return {
      .spec = {"bert", Task::named("forward"), 1, 8},
      .verdict = {kind, fastest},
      .results = {measured("torch", 20, 2), failed_result({"tf", "tf"}, Status::crashed, "boom"),
                  measured("jax", 10, 1), measured("ort", 12, 1.2)}};
}

Run run_of(const std::vector<CaseResult>& outcomes) {
  Run run{.id = "ID", .machine = {.cpu = "CPU", .cores = 2}};
  run.plan.contenders.resize(4);
  for (const CaseResult& outcome : outcomes) {
    run.cases[run.plan.cases.size()] = outcome;
    run.plan.cases.push_back(outcome.spec);
  }
  return run;
}

std::string sentence(VerdictKind kind, const Strings& fastest) {
  return verdict_sentence(outcome_of(kind, fastest), {});
}

TEST(Sentence, SaysWhatWasShownAndNoMore) {
  EXPECT_EQ(sentence(VerdictKind::winner, {"jax"}),
            "jax is fastest; ort, the next, takes 1.20x as long.");
  EXPECT_EQ(sentence(VerdictKind::tie, {"jax", "ort"}),
            "jax and ort tie, within 3% of each other; torch, the next, takes 2.00x as long.");
  EXPECT_EQ(sentence(VerdictKind::unresolved, {"jax", "ort", "torch"}),
            "jax is ahead so far; ort, the next, takes 1.20x as long.");
  CaseResult close = outcome_of(VerdictKind::unresolved, {"jax", "ort", "torch"});
  close.results[3].ratio.low = 0.9;
  EXPECT_EQ(verdict_sentence(close, {}),
            "No winner: jax and ort could not be told apart in the time given; torch, the next, "
            "takes 2.00x as long.");
  EXPECT_EQ(sentence(VerdictKind::single, {"jax"}),
            "Only jax was measured, so there is nothing to compare.");
  EXPECT_EQ(sentence(VerdictKind::none, {}), "Nothing was measured.");
}

TEST(Sentence, OneTimedOverItsLimitWasStillMeasured) {
  CaseResult outcome = outcome_of(VerdictKind::none, {});
  outcome.results[0].status = Status::wrong_output;
  EXPECT_EQ(verdict_sentence(outcome, {}),
            "No contender is shown to be within the limit on quality.");
}

TEST(Sentence, WinnerIsQualifiedByPrecisionAndAgreement) {
  CaseResult outcome = outcome_of(VerdictKind::winner, {"jax"});
  outcome.results[2].effective["precision"] = "bf16";
  outcome.results[3].agreement = {};
  EXPECT_THAT(
      verdict_sentence(outcome, {}),
      testing::StartsWith("jax is fastest (at unequal precision, with agreement unchecked);"));
}

CaseResult advised(VerdictKind kind, const Strings& fastest, Figure at_most) {
  CaseResult outcome = outcome_of(kind, fastest);
  outcome.verdict.choice = {fastest.front(), at_most};
  return outcome;
}

TEST(Advice, NamesTheChoiceWhatItMayCostAndWhatItGains) {
  EXPECT_EQ(advice_sentence(advised(VerdictKind::winner, {"jax"}, 0), {}),
            "Take jax: the fastest, and 2.0x as fast as torch.");
  CaseResult close = advised(VerdictKind::unresolved, {"jax", "ort"}, 0.031);
  EXPECT_EQ(advice_sentence(close, {}), "Take jax: ahead so far, and 2.0x as fast as torch.");
  close.results[3].ratio.low = 0.9;
  EXPECT_EQ(advice_sentence(close, {}),
            "Take jax: at worst 4% slower than the best, and 2.0x as fast as torch.");
  EXPECT_EQ(advice_sentence(advised(VerdictKind::tie, {"jax", "ort"}, 0.02), {.gate = {"ort"}}),
            "Take jax: at worst 2% slower than the best, and 1.20x as fast as ort.");
  EXPECT_EQ(advice_sentence(advised(VerdictKind::unresolved, {"jax", "torch"}, {}), {}),
            "Take jax: ahead so far, and seemingly 2.0x as fast as torch.");
  EXPECT_EQ(advice_sentence(advised(VerdictKind::single, {"jax"}, 0), {}), std::nullopt);
}

TEST(Advice, ClaimsNoGainThatWasNotShown) {
  CaseResult outcome = advised(VerdictKind::unresolved, {"jax", "torch"}, 0.1);
  outcome.results[0].ratio = {1.05, 0.9, 1.2};
  EXPECT_EQ(advice_sentence(outcome, {}), "Take jax: at worst 10% slower than the best.");
}

TEST(Advice, OneStackForAllCasesComesWithItsWorstCase) {
  std::vector outcomes(3, advised(VerdictKind::winner, {"jax"}, 0));
  outcomes[2].verdict.choice = {"ort", 0};
  std::swap(outcomes[2].results[2].ratio, outcomes[2].results[3].ratio);
  EXPECT_EQ(advice_sentence(overall_choice(run_of(outcomes)).value_or(OverallChoice{})),
            "If one stack must serve all cases, take jax: the choice in 2 of 3, and on average "
            "1.88x as fast as torch. In its worst case it took 1.20x as long as the choice.");
}

TEST(Table, UnresolvedCaseSaysHowToSettleIt) {
  CaseResult outcome = advised(VerdictKind::unresolved, {"jax", "ort"}, 0.1);
  outcome.verdict.needs_s = 11.2;
  const std::string text = render(run_of({outcome}), Format::table);
  EXPECT_THAT(text, HasSubstr("About 12 s more of timing would settle it."));
  EXPECT_THAT(text, testing::EndsWith("  mlrace resume ID --budget 40s\n"));
}

TEST(Table, MediansOfDifferentRoundsGetComparableOnes) {
  CaseResult outcome = advised(VerdictKind::winner, {"jax"}, 0);
  EXPECT_THAT(render(run_of({outcome}), Format::table), Not(HasSubstr("comparable")));
  outcome.results[3].latency_ms = {9, 8, 10};
  const std::string text = render(run_of({outcome}), Format::table);
  EXPECT_THAT(text, HasSubstr("median ms  comparable ms"));
  EXPECT_THAT(text, HasSubstr("     9.00           12.0  1.20x"));
}

TEST(Table, KeyGoesWithTheColumnThatHasItsMark) {
  CaseResult outcome = outcome_of(VerdictKind::winner, {"jax"});
  outcome.results[0].cold.load_overlapped = true;
  const Document document = run_document(run_of({outcome}));
  EXPECT_THAT(render_text(document, {.width = 100}),
              AllOf(HasSubstr("~1.50"), HasSubstr("marked")));
  EXPECT_THAT(render_text(document, {.width = 50}), Not(HasSubstr("~")));
}

TEST(Table, RemarkEndsARowThatGoesOnUnderneath) {
  const std::string wide(30, 'x');
  const Table table{{{"case"}, {"first"}, {"second"}, {"finding"}},
                    {{{"a", wide, wide}, Tone::plain, "slower"}}};
  const Strings lines = split(render_text({table}, {.width = 50}), '\n');
  EXPECT_THAT(lines.at(1), testing::EndsWith(wide));
  EXPECT_THAT(lines.at(3), testing::EndsWith(wide + "  slower"));
}

TEST(Table, RanksRowsAndGivesReasons) {
  EXPECT_EQ(render(run_of({outcome_of(VerdictKind::winner, {"jax"})}), Format::table),
            R"(Run ID on CPU (2 cores): forward, fp32, 1 thread

bert, batch 1 x seq 8
  contender  median ms  vs fastest         samples/s  load s  first s  peak MiB  output
  jax             10.0  1.00x                    100    1.50     0.25       400  match
  ort             12.0  1.20x (1.14-1.26)       83.3    1.50     0.25       400  match
  torch           20.0  2.00x (1.90-2.10)       50.0    1.50     0.25       400  match
  tf         crashed: boom
  jax is fastest; ort, the next, takes 1.20x as long.
)");
}

TEST(Table, NarrowTerminalLosesTheLeastUsefulColumns) {
  const std::string table =
      render(run_of({outcome_of(VerdictKind::winner, {"jax"})}), Format::table, {.width = 80});
  EXPECT_THAT(
      table,
      HasSubstr("  contender  median ms  vs fastest         load s  first s  peak MiB  output\n"));
}

TEST(Table, SweepEndsWithAWinnerMap) {
  std::vector outcomes{outcome_of(VerdictKind::winner, {"jax"}),
                       outcome_of(VerdictKind::tie, {"jax", "ort"}),
                       outcome_of(VerdictKind::unresolved, {"ort", "jax", "torch"}),
                       outcome_of(VerdictKind::none, {})};
  outcomes[1].spec.seq = outcomes[3].spec.seq = 128;
  outcomes[2].spec.batch = outcomes[3].spec.batch = 4;
  outcomes[2].results[0].ratio.low = 0.9;
  EXPECT_THAT(render(run_of(outcomes), Format::table), HasSubstr(R"(
           seq 8           seq 128
  batch 1  jax             jax = ort
  batch 4  ort ~ 2 others  -
)"));
  outcomes[2] = outcome_of(VerdictKind::unresolved, {"jax", "ort", "torch"});
  outcomes[2].spec.batch = 4;
  EXPECT_THAT(render(run_of(outcomes), Format::table),
              HasSubstr("batch 4  jax?   -\n  a = b: a tie. a?: ahead so far."));
}

TEST(Table, WinnerMapShowsNoUnqualifiedWinnerThatIsNone) {
  std::vector outcomes{outcome_of(VerdictKind::winner, {"jax"}),
                       outcome_of(VerdictKind::single, {"ort"})};
  outcomes[0].results[2].effective["precision"] = "bf16";
  outcomes[1].spec.seq = 128;
  EXPECT_THAT(render(run_of(outcomes), Format::table),
              HasSubstr("batch 1  jax (!)  only ort\n  (!): qualified"));
}

TEST(Formats, UnmeasuredFiguresAreNullOrEmpty) {
  const mlrace::Run run = run_of({outcome_of(VerdictKind::winner, {"jax"})});
  Json failed = parse_json(render(run, Format::json))["cases"][0]["results"][1];
  for (const Json& figure : {failed["latency_ms"]["median"], failed["ratio"]["value"],
                             failed["throughput"]["value"], failed["peak_rss_mib"]}) {
    EXPECT_TRUE(figure.is_null());
  }
  EXPECT_THAT(render(run, Format::csv), HasSubstr("tf,tf,crashed,boom,winner,false,0,0,,,,"));
}

TEST(Formats, HostileNamesStayText) {
  const std::string name = "=1+1,\"a\"|\n<script>\0\x1b*\xff"s;
  CaseResult outcome = outcome_of(VerdictKind::winner, {name});
  outcome.spec.model = outcome.results[2].name = name;
  mlrace::Run run = run_of({outcome});
  run.machine.cpu = name;

  EXPECT_EQ(parse_json(render(run, Format::json))["machine"]["cpu"],
            "=1+1,\"a\"|\n<script>\0\x1b*\uFFFD"s);
  EXPECT_THAT(render(run, Format::csv),
              HasSubstr(R"(ID,"'=1+1,""a""|\n<script>\x00\x1b*\xff",forward)"));
  EXPECT_THAT(render(run, Format::markdown),
              HasSubstr(R"(| =1+1,"a"\|\\n&lt;script&gt;\\x00\\x1b\*\\xff | 10.0 |)"));
  for (const Format format : {Format::table, Format::csv, Format::markdown}) {
    EXPECT_EQ(render(run, format).find_first_of("\0\x1b\xff"s), std::string::npos);
  }
}

}  // namespace
}  // namespace mlrace
