#include "analysis/gap.hpp"
#include "explain/account.hpp"
#include "explain/causes.hpp"
#include "explain/divergence.hpp"
#include "explain/kinds.hpp"
#include "explain/trace.hpp"
#include "fixtures/helpers.hpp"
#include "formats/tensor_file.hpp"
#include "report/time_report.hpp"

namespace mlrace {
namespace {

using std::chrono::milliseconds;

// Each layer is a block of a norm, a product of a GFLOP and an activation, and adds a residual.
std::vector<ModuleWork> outline_of_blocks(int layers) {
  std::vector<ModuleWork> outline{{.class_name = "Model"}};
  for (int layer = 0; layer < layers; ++layer) {
    const std::string block = "model.layers." + std::to_string(layer);
    outline.push_back({block, "Block", {"aten::add"}});
    outline.push_back({block + ".norm", "RMSNorm", {"aten::pow", "aten::mul"}});
    outline.push_back({block + ".up", "Conv1D", {"aten::addmm"}, 1e9, 2e9});
    outline.push_back({block + ".act", "NewGELUActivation", {"aten::tanh"}});
  }
  outline.push_back({"lm_head", "Linear", {"aten::mm"}, 1e9});
  return outline;
}

OperatorRun ran(std::string name, Strings scopes, int ms) {
  return {.name = std::move(name), .scopes = std::move(scopes), .time = milliseconds(ms)};
}

ProfiledContender profiled(std::string name, int plain_ms, std::vector<OperatorRun> operators) {
  const ProfiledTurn turn{{milliseconds(plain_ms)},
                          {milliseconds(plain_ms * 2), std::move(operators)}};
  return {std::move(name), static_cast<double>(plain_ms), {turn}};
}

Explanation accounted(const std::vector<ProfiledContender>& contenders, StepOutline outline = {}) {
  outline.whole = outline_of_blocks(4);
  std::vector<CallProfile> samples;
  samples.reserve(contenders.size());
  for (const ProfiledContender& one : contenders) samples.push_back(one.typical());
  const ModuleTree tree(outline.whole);
  Explanation explanation;
  account_for_time(explanation, contenders, outline, PartMap(tree, samples));
  return explanation;
}

Part part_named(const Explanation& explanation, const std::string& name,
                const std::string& phase = "") {
  for (const Part& part : explanation.parts) {
    if (part.name == name && part.phase.value_or("") == phase) return part;
  }
  throw Error("there is no part {}", name);
}

CaseResult outcome_with(const Explanation& explanation) {
  CaseResult outcome{.explanation = explanation};
  for (const auto& [name, covered] : explanation.covered) outcome.results.push_back({.name = name});
  return outcome;
}

TEST(ModuleTree, FindsTheModuleInEachRuntimesWords) {
  const ModuleTree tree(outline_of_blocks(4));
  for (const auto& [scope, module] : StringMap{
           {"model.layers.2.up", "model.layers.2.up"},
           {"/model/model/layers.2/act_1/Tanh", "model.layers.2.act"},
           {"/model/base_model/model/layers/layers.3/norm/Mul_output_0_nchwc",
            "model.layers.3.norm"},
           {"/model/lm_head/MatMul", "lm_head"},
           {"__module.model.model.layers.1.up/aten::linear/MatMul", "model.layers.1.up"},
           {"jit(step)/transpose(jvp(Module))/model/layers/0/up/dot_general", "model.layers.0.up"},
           {"params['model']['layers']['1']['up']['kernel']", "model.layers.1.up"},
           {"Reorder_12", "(model)"}}) {
    EXPECT_EQ(tree.name(tree.find(scope)), module) << scope;
  }
}

TEST(ModuleTree, WithoutAReferenceAnExportsNodesMeetTheLayersButItsRuntimesOwnDoNot) {
  const std::vector<CallProfile> profiles{
      {{},
       {ran("Transpose", {"/model/Transpose"}, 1), ran("Reorder", {"ReorderInput"}, 1),
        ran("Conv", {"/model/stem/Conv"}, 1),
        ran("Gemm", {"fused /model/top/top.head/MatMul/MatMulAddFusion"}, 1)}},
      {{}, {ran("conv", {"stem"}, 1), ran("dot", {"top.head"}, 1)}}};
  const ModuleTree tree(outline_from(profiles));
  for (const auto& [scope, module] :
       StringMap{{"/model/stem/Conv", "stem"},
                 {"stem", "stem"},
                 {"fused /model/top/top.head/MatMul/MatMulAddFusion", "top.head"},
                 {"ReorderInput", "(model)"}}) {
    EXPECT_EQ(tree.name(tree.find(scope)), module) << scope;
  }
}

TEST(OperatorKinds, WordWithinAnotherDoesNotMislead) {
  using enum PartKind;
  for (const auto& [name, kind] :
       std::map<std::string, PartKind>{{"Convert", data_movement},
                                       {"FusedConv", convolution},
                                       {"aten::expand", data_movement},
                                       {"aten::upsample_bilinear2d", other},
                                       {"fusion add dot copy", matrix_products},
                                       {"MUL_MAT", matrix_products},
                                       {"SkipLayerNormalization", normalisation},
                                       {"BiasGelu", activation}}) {
    EXPECT_EQ(name_of(kind_of_operator(name)), name_of(kind)) << name;
  }
}

TEST(TimeAccount, ModulesThatOneContenderFusesAreOnePartForAll) {
  const Explanation found =
      accounted({profiled("eager", 50,
                          {ran("aten::addmm", {"model.layers.0.up"}, 30),
                           ran("aten::tanh", {"model.layers.0.act"}, 8),
                           ran("aten::add", {"model.layers.0"}, 2)}),
                 profiled("fused", 20,
                          {ran("FusedMatMul", {"/model/layers.0/act/Tanh"}, 15),
                           ran("Reorder", {"Reorder_3"}, 4)})});
  const Part product = part_named(found, "model.layers.0.up");
  EXPECT_EQ(product.fused_with, Strings{"model.layers.0.act"});
  EXPECT_EQ(product.ms, (ByContender{{"eager", 38}, {"fused", 15}}));
  EXPECT_EQ(product.flops, 1e9);
  EXPECT_EQ(part_named(found, Part::kNotMapped).ms, (ByContender{{"eager", 0}, {"fused", 4}}));
  EXPECT_EQ(part_named(found, Part::kBetween).ms, (ByContender{{"eager", 10}, {"fused", 1}}));
  EXPECT_EQ(found.mapped, (ByContender{{"eager", 0.8}, {"fused", 0.75}}));
  EXPECT_EQ(found.overhead.at("eager"), 1);
}

TEST(TimeAccount, MachinesDriftIsTakenOutButNotOneContendersOwn) {
  std::vector contenders{profiled("a", 10, {}), profiled("b", 10, {})};
  for (ProfiledContender& one : contenders) one.raced_ms = 20;
  EXPECT_NEAR(accounted(contenders).covered.at("a"), 1, 1e-9);
  contenders[0].raced_ms = 80;
  EXPECT_NEAR(accounted(contenders).covered.at("a"), 0.5, 1e-9);
}

TEST(TimeAccount, NoiseInThePlainCallsIsNoTimeBetweenOperators) {
  ProfiledContender one{"one", 100};
  for (const auto& [plain_ms, profiled_ms] :
       {std::pair{100, 100}, {130, 100}, {130, 100}, {100, 100}, {130, 130}}) {
    const OperatorRun product = ran("MatMul", {"lm_head"}, profiled_ms - 2);
    one.turns.push_back({{milliseconds(plain_ms)}, {milliseconds(profiled_ms), {product}}});
  }
  EXPECT_NEAR(part_named(accounted({one}), Part::kBetween).ms_of("one"), 2, 1e-9);
}

TEST(TimeAccount, DecodingIsTheWholeLessTheFirstToken) {
  ProfiledContender one = profiled("one", 100, {ran("MatMul", {"lm_head"}, 90)});
  one.turns[0].plain.first_token = milliseconds(22);
  one.turns[0].first_token = {milliseconds(25), {ran("MatMul", {"lm_head"}, 20)}};
  const Explanation found = accounted(
      {one}, {.first_token = {{.path = "lm_head", .flops = 4e8}}, .phases = {"prefill", "decode"}});
  EXPECT_EQ(part_named(found, "lm_head", "prefill").ms_of("one"), 20);
  EXPECT_EQ(part_named(found, "lm_head", "decode").ms_of("one"), 70);
  EXPECT_EQ(part_named(found, "lm_head", "decode").flops, 6e8);
  EXPECT_EQ(part_named(found, Part::kBetween, "decode").ms_of("one"), 8);
}

TEST(TimeAccount, OperatorsThatRunTogetherShareTheTime) {
  CallProfile call{{}, {ran("a", {}, 10), ran("b", {}, 10), ran("c", {}, 0)}};
  call.operators[0].start = call.operators[2].start = milliseconds(0);
  call.operators[1].start = milliseconds(6);
  share_overlaps(call);
  EXPECT_EQ(call.operators[0].time, milliseconds(8));
  EXPECT_EQ(call.operators[1].time, milliseconds(8));

  const ModuleTree tree({});
  Trace trace;
  trace.add("one", call, PartMap(tree, {}));
  const Json last = parse_json(trace.text())["traceEvents"].back();
  EXPECT_EQ(last["name"], "b");
  EXPECT_EQ(last["ts"], 8000);
}

TEST(TimeGap, LayersFoldButForOneThatStandsOutAndTheSentenceNamesTheKind) {
  std::vector<OperatorRun> slow;
  std::vector<OperatorRun> fast;
  for (int layer = 0; layer < 4; ++layer) {
    const std::string scope = fmt::format("model.layers.{}.up", layer);
    slow.push_back(ran("aten::addmm", {scope}, layer == 2 ? 64 : 12));
    fast.push_back(ran("MatMul", {scope}, 10));
  }
  const Explanation found =
      accounted({profiled("torch", 120, slow), profiled("native", 40, fast)},
                {.ceiling = Ceiling{.flop_per_s = 125e9, .bytes_per_s = 1e9}});
  const CaseResult outcome = outcome_with(found);
  const TimeGap gap(outcome, found, {});
  const std::vector<Part> rows = gap.sorted(gap.folded(found.parts));
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0].name, "model.layers.2.up");
  EXPECT_EQ(rows[2].name, "model.layers.*.up");
  EXPECT_EQ(rows[2].ms, (ByContender{{"native", 30}, {"torch", 36}}));
  EXPECT_EQ(gap_sentence(gap, outcome, found),
            "75% of the gap between torch and native is matrix products: torch reaches 32% of this "
            "CPU's roofline there, native 80%.");
}

TEST(TimeGap, SlightGapThatTheRaceDidNotShowIsNotSharedOut) {
  const Explanation found = accounted({profiled("a", 100, {ran("MatMul", {"lm_head"}, 60)}),
                                       profiled("b", 104, {ran("MatMul", {"lm_head"}, 78)})});
  CaseResult outcome = outcome_with(found);
  EXPECT_EQ(TimeGap(outcome, found, {}).faster(), "a");
  outcome.verdict.fastest = {"a", "b"};
  EXPECT_EQ(gap_sentence(TimeGap(outcome, found, {}), outcome, found),
            "The contenders are about level. 75% of b's time is matrix products.");
}

TEST(TimeGap, RowsOfOneNameAreToldApartByTheirKinds) {
  const Explanation found =
      accounted({profiled("one", 9,
                          {ran("Reorder", {"Reorder_3"}, 4), ran("Gelu", {"Gelu_1"}, 3),
                           ran("MatMul", {"lm_head"}, 2)})});
  const Document document = where_time_goes(outcome_with(found), {});
  Strings titles;
  for (const Table::Row& row : std::get<Table>(document.at(1)).rows)
    titles.push_back(row.cells.front());
  titles.resize(3);
  EXPECT_EQ(titles,
            (Strings{"(not mapped), data movement", "(not mapped), activation", "lm_head"}));
}

class ModuleErrorsTest : public testing::Test {
 protected:
  ModuleErrors errors_of(const std::vector<std::pair<std::string, float>>& shown) {
    std::vector<std::pair<std::string, float>> expected;
    for (const std::string block : {"model.layers.0", "model.layers.1", "model.layers.2"})
      expected.insert(expected.end(), {{block, 1}, {block + ".norm", 8}, {block + ".up", 64}});
    return {tree_, write("expected", expected), write("shown", shown), std::nullopt};
  }

 private:
  Path write(const char* name, const std::vector<std::pair<std::string, float>>& values) const {
    std::vector<TensorSpan> tensors;
    tensors.reserve(values.size());
    for (const auto& [path, value] : values)
      tensors.push_back({path, "F32", {1}, std::as_bytes(std::span(&value, 1))});
    write_tensors(folder_ / name, tensors);
    return folder_ / name;
  }

  TemporaryFolder folder_;
  ModuleTree tree_{outline_of_blocks(3)};
};

TEST_F(ModuleErrorsTest, FirstIsWithinTheFirstBlockThatDisagrees) {
  const ModuleErrors errors =
      errors_of({{"/model/layers.0/up/Gemm/exposed", 3},  // Computed in another way.
                 {"/model/layers.0/Add/exposed", 1},
                 {"/model/layers.1/norm/Mul/exposed", 8},
                 {"/model/layers.1/up/Gemm/exposed", 80},
                 {"/model/layers.1/Add/exposed", 1.125},
                 {"/model/layers.2/Add/exposed", 1.5}});
  const ModuleError first = errors.first_over(1e-5).value_or(ModuleError());
  EXPECT_EQ(std::tie(first.name, first.before, first.after),
            std::tuple("model.layers.1.up", 0, 0.25));
  EXPECT_FALSE(errors.first_over(0.6));
  const ModuleError worst = errors.by_error_added().front();
  EXPECT_EQ(std::tie(worst.name, worst.before, worst.after),
            std::tuple("model.layers.2", 0.125, 0.5));
}

TEST(Remedies, OnlyACauseThatShowsGetsOneThatIsNotInUse) {
  const Stack stack{.name = "runtime",
                    .options = {{"attention", {"plain", "fused"}}},
                    .remedies = {{Cause::unfused_attention, {{"attention", "fused"}}}}};
  Contender contender{"my own", "runtime"};
  Result result;
  const CallProfile call{{}, {ran("MatMul", {}, 1)}};
  Symptoms symptoms{
      contender, stack, {.precision = Precision::bf16, .threads = 2}, result, call, 0.01, 0.5, 2};
  const auto flags = [&] {
    Strings all;
    for (const Proposal& proposal : propose_remedies(symptoms)) all.push_back(proposal.remedy.flag);
    return all;
  };
  EXPECT_EQ(flags(), Strings());
  symptoms.attention_share = 0.2;
  EXPECT_EQ(flags(), Strings{"--set 'my own:attention=fused'"});
  contender.options["attention"] = "fused";
  result.effective["graph_breaks"] = std::int64_t{3};
  symptoms.cores = 1;
  symptoms.emulates_precision = true;
  EXPECT_EQ(flags(), (Strings{"--stack torch", "--threads 1", "--stack runtime@fp32"}));
}

}  // namespace
}  // namespace mlrace
