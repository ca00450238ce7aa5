#include <algorithm>
#include <cmath>

#include "fixtures/helpers.hpp"
#include "fixtures/scripted_race.hpp"

namespace mlrace {
namespace {

class RaceTest : public testing::Test {
 protected:
  CaseResult race(const std::vector<Script>& scripts) {
    for (const Script& script : scripts) scripted.enter(script);
    return scripted.run();
  }

  ScriptedRace scripted;
  Rules& rules = scripted.race.rules;
};

// Takes `ms`, until the given call of the given launch throws.
template <typename Exception>
Script failing(double ms, int launch, int call, const Exception& exception) {
  return {[=](const Moment& moment) {
    if (moment.launch == launch && moment.call == call) throw Exception(exception);
    return ms;
  }};
}

Script crashing(double ms, int launch, int call) {
  return failing(ms, launch, call, Failure(Status::crashed, "boom"));
}

Script sized(double ms, Bytes gib) {
  Script script = steady(ms);
  script.memory = gib * kGiB;
  return script;
}

TEST_F(RaceTest, ClearWinnerIsNamedOnOneLaunch) {
  scripted.race.spec.batch = 4;
  const CaseResult outcome = race({steady(125), steady(100)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
  EXPECT_NEAR(outcome.results[0].ratio.value.value_or(0), 1.25, 1e-9);
  EXPECT_EQ(outcome.results[1].ratio.value, 1);
  EXPECT_EQ(outcome.results[1].launches, 1);
  EXPECT_EQ(outcome.results[1].throughput.value, 40);
  EXPECT_EQ(outcome.results[1].cold.load_ms, 2000);
}

TEST_F(RaceTest, NobodyLeavesBeforeTheLeastRounds) {
  rules.min_rounds = 30;
  const CaseResult outcome = race({steady(100), steady(200)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_EQ(outcome.results[1].steps, 30);
}

TEST_F(RaceTest, ColdCallsAreShownApartAndCostNoBudget) {
  rules.budget = Seconds(0.5);
  const Result result = race({{[](const Moment& moment) {
                          return moment.call < 2 ? 2000.0 / (moment.call + 1) : 10;
                        }}}).results[0];
  EXPECT_EQ(result.cold.first_call_ms, 2000);
  EXPECT_EQ(result.latency_ms.median, 10);
  EXPECT_EQ(result.latency_ms.mean, 10);
}

TEST_F(RaceTest, LoneRaceSpendsAFewSecondsMoreToBeSettled) {
  const CaseResult outcome = race({steady(60), steady(64)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_EQ(outcome.results[0].launches, 3);
}

TEST_F(RaceTest, GapThatOnlyDearLaunchesWouldSettleEndsWithAChoice) {
  scripted.race.cases = 2;
  const CaseResult outcome = race({steady(60), steady(64)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::unresolved);
  EXPECT_EQ(outcome.results[0].launches, 1);
  const Choice choice = outcome.verdict.choice.value_or(Choice{});
  EXPECT_EQ(choice.name, "a");
  EXPECT_THAT(choice.at_most, testing::Optional(testing::DoubleNear(0.037, 0.001)));
  EXPECT_GT(outcome.verdict.needs_s, 1);
}

TEST_F(RaceTest, CloseGapIsConfirmedOnThreeLaunches) {
  rules.budget = Seconds(10);
  const CaseResult outcome = race({steady(60), steady(64)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_EQ(outcome.results[0].launches, 3);
}

TEST_F(RaceTest, SureRoundsShowAGainThatTheBudgetCouldNot) {
  rules.budget = Seconds(1);
  rules.min_rounds = 30;
  rules.sure_rounds = 8;
  const CaseResult outcome = race({steady(200), steady(600), steady(4000)});
  EXPECT_GT(outcome.results[1].ratio.low, 1);
}

TEST_F(RaceTest, GapOfOneUnluckyLaunchNamesNoWinner) {
  rules.budget = Seconds(10);
  const CaseResult outcome =
      race({steady(60), {[](const Moment& moment) { return moment.launch == 1 ? 65 : 60; }}});
  EXPECT_NE(outcome.verdict.kind, VerdictKind::winner);
}

TEST_F(RaceTest, TieTakesPrecedenceOverARealButSmallGap) {
  rules.tie = 0.2;
  const CaseResult outcome = race({steady(60), steady(67), steady(120)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::tie);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("a", "b"));
}

TEST_F(RaceTest, SlowingMachineFavoursNeitherOrder) {
  rules.budget = Seconds(10);
  const Script slowing{[](const Moment& moment) { return 60 * (1 + moment.now.count() / 100); }};
  const CaseResult outcome = race({slowing, slowing});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::tie);
  EXPECT_THAT(outcome.verdict.caveats, Not(Contains(HasSubstr("never settled"))));
}

TEST_F(RaceTest, ClearLosersAreDroppedEarly) {
  const CaseResult outcome = race({steady(60), steady(60), steady(600)});
  EXPECT_LT(outcome.results[2].steps, outcome.results[0].steps);
  EXPECT_EQ(outcome.results[2].launches, 1);
}

TEST_F(RaceTest, NobodyLosesOnAWarmUpPlateau) {
  const CaseResult outcome =
      race({steady(25), {[](const Moment& moment) { return moment.call < 19 ? 50 : 10; }}});
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
}

TEST_F(RaceTest, NobodyLosesOnAPlateauThatOutlastsTheRoundsAWideGapNeeds) {
  const CaseResult outcome =
      race({steady(25), {[](const Moment& moment) { return moment.call < 15 ? 60 : 10; }}});
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
}

TEST_F(RaceTest, EightfoldGapIsSettledInFiveSeconds) {
  rules.budget = Seconds(5);
  const Verdict verdict = race({steady(800), steady(100)}).verdict;
  EXPECT_EQ(verdict.kind, VerdictKind::winner);
  EXPECT_EQ(verdict.choice.value_or(Choice{}).at_most, 0);
  EXPECT_EQ(verdict.needs_s, std::nullopt);
  EXPECT_THAT(verdict.caveats, Not(Contains(HasSubstr("too few samples"))));
}

TEST_F(RaceTest, RaceGoesOnFromItsSamplesWithoutThoseWhoLost) {
  const std::vector scripts{steady(60), steady(64), steady(300)};
  scripted.race.cases = 2;
  const CaseResult first = race(scripts);
  ASSERT_TRUE(first.can_go_on());
  const EarlierRace earlier{first, scripted.samples};
  ScriptedRace again;
  again.race = {.rules = {.budget = Seconds(10)}, .earlier = &earlier};
  for (const Script& script : scripts) again.enter(script);
  const CaseResult outcome = again.run();
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_EQ(outcome.results[0].launches, 3);
  EXPECT_EQ(outcome.results[0].steps, outcome.rounds);
  EXPECT_EQ(again.turns.size(), 2 * (outcome.rounds - first.rounds));
  EXPECT_GT(outcome.timing_s, first.timing_s);
  EXPECT_FALSE(again.samples.contains("c"));
  EXPECT_NEAR(outcome.results[2].ratio.value.value_or(0), 5, 1e-9);
}

TEST_F(RaceTest, EachContenderTakesEachPositionEquallyOften) {
  rules.tie = 0;
  rules.budget = Seconds(60);
  rules.max_rounds = 30;
  race({steady(60), steady(60), steady(60)});
  ASSERT_EQ(scripted.turns.size(), 90);
  std::map<std::pair<char, std::size_t>, int> counts;
  for (std::size_t turn = 0; turn < 90; ++turn) ++counts[{scripted.turns[turn], turn % 3}];
  for (const auto& [place, count] : counts) EXPECT_EQ(count, 10);
}

TEST_F(RaceTest, ShortStepDiscardsTheFirstCallOfEachTurn) {
  const CaseResult outcome = race({steady(5), steady(200)});
  EXPECT_EQ(std::ranges::count(scripted.samples["a"], Phase::discarded, &Sample::phase),
            outcome.rounds);
  EXPECT_EQ(std::ranges::count(scripted.samples["b"], Phase::discarded, &Sample::phase), 0);
  EXPECT_EQ(std::ranges::count(scripted.samples["a"], Phase::timed, &Sample::phase),
            outcome.results[0].steps);
}

TEST_F(RaceTest, LongStepEndsNearTheBudgetAndSaysSo) {
  rules.budget = Seconds(10);
  const CaseResult outcome = race({steady(5000), steady(5000)});
  EXPECT_NEAR(outcome.timing_s.value_or(0), 10, 1e-6);
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::unresolved);
  EXPECT_EQ(outcome.results[0].latency_ms.median, 5000);
  EXPECT_EQ(outcome.results[0].latency_ms.p95, std::nullopt);
  EXPECT_THAT(outcome.verdict.caveats, Contains(HasSubstr("too few samples of a and b")));
}

TEST_F(RaceTest, ZeroNanosecondStepsGiveFiniteFigures) {
  const CaseResult outcome = race({steady(0), steady(0)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::tie);
  EXPECT_EQ(outcome.results[1].ratio.value, 1);
  EXPECT_EQ(outcome.results[1].throughput.value, std::nullopt);
  EXPECT_EQ(outcome.results[1].cores_used, std::nullopt);
}

TEST_F(RaceTest, TwelveSecondSamplesDoNotOverflow) {
  rules = {.protocol = Protocol::classic, .repeats = 3};
  const Latency latency = race({{[](const Moment& moment) { return 10'000 + 1000 * moment.call; }}})
                              .results[0]
                              .latency_ms;
  EXPECT_EQ(latency.mean, 12'000);
  EXPECT_EQ(latency.stdev, 1000);
}

TEST_F(RaceTest, ContenderThatNeverSettlesIsFlagged) {
  rules.min_rounds = 10;
  const CaseResult outcome =
      race({steady(60), {[](const Moment& moment) { return 400 * std::pow(0.97, moment.call); }}});
  EXPECT_THAT(outcome.verdict.caveats, Contains(HasSubstr("The times of b never settled")));
}

TEST_F(RaceTest, ContentionIsReported) {
  Script crowded = steady(100);
  crowded.foreign_cores = 0.6;
  EXPECT_THAT(race({crowded}).verdict.caveats, Contains(HasSubstr("took 0.6 of the 1 core")));
}

TEST_F(RaceTest, CrashCostsOneRow) {
  const CaseResult outcome = race({crashing(60, 1, 0), steady(100), steady(150)});
  EXPECT_EQ(outcome.results[0].status, Status::crashed);
  EXPECT_EQ(outcome.results[0].ratio.value, std::nullopt);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
}

TEST_F(RaceTest, ThoseBeatenByALeaderThatCrashesAreBackInTheRace) {
  rules.budget = Seconds(20);
  const CaseResult outcome =
      race({crashing(60, 2, 0), crashing(60, 2, 0), steady(300), steady(200)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("d"));
  EXPECT_EQ(outcome.results[0].latency_ms.median, std::nullopt);
}

TEST_F(RaceTest, NothingMeasuredIsNoVerdict) {
  const CaseResult outcome = race({crashing(60, 1, 8)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::none);
  EXPECT_THAT(outcome.verdict.fastest, IsEmpty());
}

TEST_F(RaceTest, StackThatCompiledNoGraphIsNotRanked) {
  Script eager = steady(10);
  eager.effective["compiled_graphs"] = std::int64_t{0};
  const CaseResult outcome = race({eager, steady(100)});
  EXPECT_EQ(outcome.results[0].status, Status::unsupported);
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::single);
}

TEST_F(RaceTest, TimeFromAnotherDeviceIsNotRanked) {
  scripted.race.spec.device = {DeviceType::cuda};
  Script fallen_back = steady(10);
  fallen_back.effective["device"] = "cpu";
  EXPECT_EQ(race({fallen_back}).results[0].reason, "it ran on cpu, not on cuda");
}

TEST_F(RaceTest, SettingsThatDifferAreNamed) {
  Script odd = steady(10);
  odd.effective = {{"precision", "bf16"}, {"threads", std::int64_t{8}}};
  const Strings caveats = race({odd, steady(100)}).verdict.caveats;
  EXPECT_THAT(caveats, Contains("Not like for like: a ran in bf16, where fp32 was asked for."));
  EXPECT_THAT(caveats, Contains("a did not keep to --threads 1."));
}

TEST_F(RaceTest, SuspensionSpoilsNoFigureAndCostsNoBudget) {
  rules.budget = Seconds(10);
  const Script suspended{[&](const Moment& moment) {
    if (moment.call != 0 && moment.call != 2 && moment.call != 7) return 100.0;
    scripted.suspend(Seconds(0));
    return 60'000.0;
  }};
  const CaseResult outcome = race({suspended, steady(150)});
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_EQ(outcome.results[0].latency_ms.mean, 100);
  EXPECT_EQ(outcome.results[0].cold.first_call_ms, std::nullopt);
}

TEST_F(RaceTest, InterruptionKeepsWhatIsKnown) {
  const CaseResult outcome = race({failing(100, 1, 5, Interrupted()), steady(150)});
  EXPECT_FALSE(outcome.complete);
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::unresolved);
  EXPECT_EQ(outcome.results[1].latency_ms.median, 150);
}

TEST_F(RaceTest, GroupsShareAPacerWhereMemoryIsShort) {
  scripted.race.memory = 10 * kGiB;
  const CaseResult outcome = race({sized(200, 4), sized(150, 4), sized(100, 4), sized(300, 4)});
  EXPECT_EQ(outcome.schedule, Schedule::grouped);
  EXPECT_LE(scripted.most_memory_in_rounds, 10 * kGiB);
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("c"));
  EXPECT_NEAR(outcome.results[3].ratio.value.value_or(0), 3, 1e-9);
}

TEST_F(RaceTest, RatiosAreChainedWhenALaterGroupHoldsTheWinner) {
  scripted.race.memory = 10 * kGiB;
  Script late_bloomer = sized(0, 4);
  late_bloomer.ms = [](const Moment& moment) { return moment.launch == 1 ? 400 : 50; };
  const CaseResult outcome = race({sized(100, 4), sized(150, 4), late_bloomer});
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("c"));
  EXPECT_NEAR(outcome.results[1].ratio.value.value_or(0), 3, 1e-9);
  EXPECT_GT(outcome.results[1].ratio.high.value_or(0) / 3,
            outcome.results[0].ratio.high.value_or(0) / 2);
}

TEST_F(RaceTest, EarlierGroupRacesAgainWhenItsPacerCrashes) {
  scripted.race.memory = 10 * kGiB;
  Script pacer = crashing(100, 1, 9);
  pacer.memory = 4 * kGiB;
  const CaseResult outcome = race({pacer, sized(120, 4), sized(200, 4)});
  EXPECT_EQ(outcome.results[0].status, Status::crashed);
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
  EXPECT_EQ(outcome.results[1].launches, 2);
}

TEST_F(RaceTest, IdenticalContendersInGroupsGetNoWinner) {
  scripted.race.memory = 10 * kGiB;
  const CaseResult outcome = race({sized(60, 4), sized(60, 4), sized(60, 4)});
  EXPECT_NE(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_THAT(outcome.verdict.fastest, UnorderedElementsAre("a", "b", "c"));
}

TEST_F(RaceTest, LaunchesAlternateWhereTwoDoNotFit) {
  scripted.race.memory = 10 * kGiB;
  const CaseResult outcome = race({sized(30, 6), sized(20, 6)});
  EXPECT_EQ(outcome.schedule, Schedule::alternating);
  EXPECT_EQ(outcome.verdict.kind, VerdictKind::winner);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
  EXPECT_EQ(outcome.results[0].launches, outcome.rounds + 1);
}

TEST_F(RaceTest, ClassicTimesOneAfterAnotherAndSaysSo) {
  rules = {.protocol = Protocol::classic, .warmup = 2, .repeats = 3};
  const CaseResult outcome = race({steady(20), steady(10)});
  EXPECT_EQ(scripted.turns, "aaabbb");
  EXPECT_EQ(scripted.samples["a"].size(), 5);
  EXPECT_THAT(outcome.verdict.fastest, ElementsAre("b"));
  EXPECT_THAT(outcome.verdict.caveats, Contains(HasSubstr("Classic protocol")));
}

TEST_F(RaceTest, ClassicWithoutWarmUpCountsTheFirstCall) {
  rules = {.protocol = Protocol::classic, .warmup = 0, .repeats = 4};
  const Result result =
      race({{[](const Moment& moment) { return moment.call == 0 ? 50 : 10; }}}).results[0];
  EXPECT_EQ(result.steps, 4);
  EXPECT_EQ(result.latency_ms.mean, 20);
}

}  // namespace
}  // namespace mlrace
