#include "fixtures/helpers.hpp"
#include "plan/load_catalogue.hpp"
#include "tune/candidates.hpp"
#include "tune/choice.hpp"
#include "tune/rejections.hpp"
#include "tune/techniques.hpp"

namespace mlrace {
namespace {

Result rung(const std::string& name, Estimate ratio) {
  Result result;
  result.name = name;
  result.status = Status::ok;
  result.agreement.state = AgreementState::match;
  result.ratio = ratio;
  return result;
}

Strings names_among(const std::vector<Contender>& candidates) {
  Strings names;
  for (const Contender& candidate : candidates) names.push_back(candidate.name);
  return names;
}

TEST(TunedChoice, SettingThatMerelyLeadsIsNotTaken) {
  const std::vector ladder{rung("default", {1.04, 0.99, 1.1}), rung("threads=1", {1})};
  EXPECT_EQ(simplest_shown_best(ladder)->name, "default");
}

TEST(TunedChoice, EachRungMustBeatTheOneTakenBefore) {
  std::vector ladder{rung("default", {2, 1.9, 2.1}), rung("int8", {1.02, 0.98, 1.06}),
                     rung("int8 split=4", {1})};
  EXPECT_EQ(simplest_shown_best(ladder)->name, "int8");
  ladder[1].status = Status::wrong_output;
  EXPECT_EQ(simplest_shown_best(ladder)->name, "int8 split=4");
  ladder[0].agreement.state = ladder[2].agreement.state = AgreementState::unchecked;
  EXPECT_EQ(simplest_shown_best(ladder), nullptr);
}

TEST(TunedChoice, RiseInPerplexityVouchesWhereThereIsNoReferenceInFp32) {
  Result large = rung("int4", {1});
  large.agreement.state = AgreementState::unchecked;
  large.quality = {.metric = Quality::kPerplexity, .value = 9};
  EXPECT_FALSE(large.is_checked());
  large.quality->drop = 0.01;
  EXPECT_TRUE(large.is_checked());
}

TEST(TunedChoice, GainWithoutAnIntervalIsNoGain) {
  EXPECT_FALSE(speedup_of(rung("fast", {1}), rung("torch", {18.76})).value);
  const Estimate shown = speedup_of(rung("second", {2, 1.6, 2.5}), rung("torch", {6, 5, 8}));
  EXPECT_EQ(shown.value, 3);
  EXPECT_EQ(shown.low, 2);
  EXPECT_EQ(shown.high, 5);
}

// Why the last of `results` was not taken, in a search that went from the first to the second.
std::string reason_for_the_last(const std::vector<Result>& results) {
  Tuning tuning;
  Run& race = tuning.stages.emplace_back().run;
  race.plan.rules.gate.baseline = results[0].name;
  race.cases[0].results = results;
  tuning.recipe.emplace().ladder = {{results[0].name}, {results[1].name}, {"a later step"}};
  tuning.result.name = "a later step";
  return rejections_in(tuning).at(0).reason;
}

TEST(TunedRejections, NameTheStepThatWasTakenAndAgreeWithItsRace) {
  const Result start = rung("torch", {1.4, 1.2, 1.6});
  EXPECT_EQ(reason_for_the_last({start, rung("packed", {1}), rung("eager", {1.05, 0.95, 1.1})}),
            "takes 1.05x as long as packed");
  EXPECT_EQ(reason_for_the_last({start, rung("packed", {1.02, 0.9, 1.1}), rung("eager", {1})}),
            "not shown to be faster than packed");
  EXPECT_EQ(reason_for_the_last({start, rung("packed", {1.02, 1.01, 1.03}), rung("eager", {1})}),
            "only 1.02x as fast as packed");
}

class TunedCandidates : public testing::Test {
 protected:
  Catalogue catalogue = load_catalogue(Path(MLRACE_SOURCE_DIR) / "data");
  Contender runtime{.name = "openvino", .stack = "openvino"};
};

TEST_F(TunedCandidates, LowerPrecisionsNeedALimitAndCalibrationNeedsData) {
  const auto starts = [&](const SearchSpace& space, const std::string& task) {
    return names_among(
        starting_candidates({runtime}, catalogue, space, *make_packager(Task::named(task))));
  };
  EXPECT_THAT(starts({}, "predict"), ElementsAre("openvino fp32"));
  EXPECT_THAT(starts({.allows_error = true}, "forward"),
              ElementsAre("openvino fp32", "openvino bf16", "openvino int8"));
  EXPECT_EQ(starts({.allows_error = true}, "predict").back(), "openvino int8 static");
}

TEST_F(TunedCandidates, GraphsTryThePrecisionsThatEagerStepsGainedNothingFrom) {
  Plan plan;
  plan.cases.emplace_back().device.type = DeviceType::cuda;
  plan.rules.max_error = 0.1;
  plan.contenders = {{.name = "torch-graphs", .stack = "torch-graphs"}};
  const Techniques techniques(plan, catalogue, {.names = {"input_ids"}}, "");
  const auto after = [&](Precision eager) {
    const Contender graphs = techniques.carried_over(
        {.options = {{"kernel", "flash"}}, .precision = eager}, plan.contenders[0]);
    Strings names;
    for (const Technique& technique : techniques.of(graphs)) {
      if (const auto variant = techniques.applied(graphs, technique))
        names.push_back(variant->name);
    }
    return names;
  };
  EXPECT_THAT(after(Precision::fp32), testing::Contains("torch-graphs bf16"));
  EXPECT_THAT(after(Precision::bf16),
              ElementsAre("torch-graphs bf16 kernel=efficient", "torch-graphs bf16 kernel=cudnn"));
}

TEST_F(TunedCandidates, SplitsDivideTheBatchAndStreamsNeedAPartEach) {
  Case spec;
  spec.batch = 16;
  spec.threads = 8;
  EXPECT_THAT(names_among(splits_of(runtime, catalogue, spec)),
              ElementsAre("openvino split=1", "openvino split=1 streams=all", "openvino split=4"));
  spec.batch = 1;
  EXPECT_THAT(splits_of(runtime, catalogue, spec), testing::IsEmpty());
}

TEST_F(TunedCandidates, BucketsAreNotNamedLikeStaticInt8) {
  runtime.name = "openvino int8";
  EXPECT_THAT(names_among(neighbours_of(runtime, catalogue, {.threads = 1}, Packager())),
              ElementsAre("openvino int8 dynamic", "openvino int8 shapes=static"));
}

TEST_F(TunedCandidates, OptionThatTheUserHasSetIsNeverChanged) {
  runtime.precision = Precision::int8;
  runtime.options = {{"shapes", "dynamic"}, {"keep", "25"}};
  EXPECT_THAT(names_among(neighbours_of(runtime, catalogue, {.threads = 2}, Packager())),
              ElementsAre("openvino threads=1"));
  runtime.options["bits"] = "7";
  for (const Contender& fallback : fallbacks_of(runtime, catalogue, Packager(), {"avx_vnni"}))
    EXPECT_EQ(fallback.options, runtime.options);
}

TEST_F(TunedCandidates, FallbacksUseOnlyTheInstructionsThatTheCpuHas) {
  runtime.precision = Precision::int8;
  const auto names_with = [&](const Strings& instructions) {
    return names_among(fallbacks_of(runtime, catalogue, Packager(), instructions));
  };
  EXPECT_THAT(names_with({"avx2"}),
              ElementsAre("openvino keep=10", "openvino keep=25", "openvino keep=50"));
  EXPECT_THAT(names_with({"avx2", "avx_vnni"}),
              ElementsAre("openvino bits=8", "openvino bits=8 keep=10", "openvino bits=8 keep=25",
                          "openvino bits=8 keep=50"));
  EXPECT_EQ(names_with({"avx512_vnni", "avx512_bf16"}).at(1), "openvino bits=8 keep=10 rest=bf16");
}

}  // namespace
}  // namespace mlrace
