#include "domain/json.hpp"
#include "fixtures/plans.hpp"
#include "models/weight_files.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

class PlanFileTest : public testing::Test {
 public:
  [[nodiscard]] Plan plan(const std::string& toml, const std::string& flags = "") const {
    return plan_of(fmt::format("--plan {} {}", folder.file("plan.toml", toml).string(), flags));
  }

  // Without the folder's name.
  [[nodiscard]] std::string refusal(const std::string& toml, const std::string& flags = "") const {
    const std::string message = complaint_of([&] { static_cast<void>(plan(toml, flags)); });
    const std::size_t at = message.find("plan.toml");
    return at == std::string::npos ? message : message.substr(at);
  }

  TemporaryFolder folder;
};

Strings described(const Plan& plan) {
  Strings cases;
  for (const Case& spec : plan.cases) cases.push_back(describe(spec));
  return cases;
}

TEST_F(PlanFileTest, SaysAllThatFlagsSay) {
  const std::string texts = folder.file("texts.txt", "one");
  const Plan from_file = plan(R"(
    models = ["a/b", "c/d"]
    stack = ["old=torch", "jax"]
    set = "old:attention=eager"
    pin = "old:transformers==4.57.6"
    python = "jax:/bin/sh"
    batch = [1, 2]
    seq = "8,16"
    task = "generate"
    new_tokens = 3
    precision = ["fp32", "bf16"]
    max-error = "5%"
    device = "cpu"
    threads = 1
    weights = "random"
    layers = 2
    image-size = 32
    override = "a=1"
    inputs = "texts.txt"
    seed = 7
    tie = "2%"
    budget = 5
    rounds = 20
    launches = 2
    timeout = "1m"
    memory-limit = "1G"
    protocol = "classic"
    warmup = 2
    repeats = 4)");
  const Plan from_flags = plan_of(
      "a/b c/d --stack old=torch,jax --set old:attention=eager --pin old:transformers==4.57.6 "
      "--python jax:/bin/sh --batch 1,2 --seq 8,16 --task generate --new-tokens 3 --precision "
      "fp32,bf16 --max-error 5% --threads 1 --weights random --layers 2 --image-size 32 --override "
      "a=1 --seed 7 --tie 2% --budget 5s --rounds 20 --launches 2 "
      "--timeout "
      "1m --memory-limit 1G --protocol classic --warmup 2 --repeats 4 --inputs " +
      texts);
  EXPECT_EQ(Json(from_file), Json(from_flags));
  EXPECT_EQ(from_file.cases.size(), 16);
}

TEST_F(PlanFileTest, PathsStartFromItsOwnFolderAndAFolderHidesAPreset) {
  make_folder(folder / "gpt2");
  const std::string script = folder.file("mine.py", "");
  const Plan found = plan("models = 'gpt2'\nstack = 'x=mine.py'");
  EXPECT_EQ(found.models[0].location, folder / "gpt2");
  EXPECT_EQ(found.contenders[0].script, script);
}

TEST_F(PlanFileTest, FlagsSupplyWhatItLeavesOut) {
  const Plan found = plan("batch = [1, 2]", "a/b --stack jax --task train");
  EXPECT_THAT(described(found), ElementsAre("a/b, batch 1 x seq 128", "a/b, batch 2 x seq 128"));
  EXPECT_THAT(names_in(found), ElementsAre("jax"));
  EXPECT_EQ(found.cases[0].task.name(), "train");
}

TEST_F(PlanFileTest, FlagBeatsTheSmallScaleWhichBeatsTheRest) {
  const std::string toml = R"(
    models = ["a/b", "c/d"]
    layers = 4
    stack = "torch"
    pin = "torch:torch==1"
    [model."c/d"]
    layers = 3
    small.layers = 2)";
  EXPECT_EQ(plan(toml).models[1].layers, 3);
  EXPECT_EQ(plan(toml, "--scale small").models[1].layers, 2);
  EXPECT_EQ(plan(toml, "--scale small").models[0].layers, 4);
  EXPECT_EQ(plan(toml, "--scale small --layers 1").models[1].layers, 1);
  EXPECT_THAT(plan(toml, "--pin torch:torch==2").contenders[0].pins, ElementsAre("torch==2"));
}

TEST_F(PlanFileTest, ErrorGivesFileLineAndKey) {
  const StringMap expected{
      {"sqe = 1", "plan.toml:1: the key 'sqe' is not known here; did you mean 'seq'?"},
      {"\nbatchs = 1", "plan.toml:2: the key 'batchs' is not known here; did you mean 'batch'?"},
      {"\n\nbatch = [1, 0]",
       "plan.toml:3: --batch cannot be '0'; give a whole number from 1 to 16777216"},
      {"batch = []", "plan.toml:1: batch must be given a value, or left out"},
      {"batch = true", "plan.toml:1: batch must be a text or a number"},
      {"seq = 1\nSeq = 2", "plan.toml:1: seq is given twice; keep one"},
      {"trust-remote-code = 'no'", "plan.toml:1: trust-remote-code must be true or false"},
      {"models = 'm'\nstack = 'troch'",
       "plan.toml:2: unknown stack 'troch'; did you mean 'torch'?"},
      {"model = 'm'",
       R"(plan.toml:1: model must be written as [model."NAME"]; list names in models)"},
      {"models = 'gpt2'\n[model.gtp2]",
       "plan.toml:2: 'gtp2' is not among the models; did you mean 'gpt2'?"},
      {"[workload]", "plan.toml:1: workload must be written as [[workload]]"},
      {"[[question]]\nkind = 'gain'", "plan.toml:1: a gain question takes both 'of' and 'over'"},
      {"models = 'm'\nstack = 'torch'\n[[question]]\nkind = 'gain'\nof = 'torc'\nover = 'torch'",
       "plan.toml: the question 'gain' names 'torc', which is not in the race; did you mean "
       "'torch'?"},
  };
  for (const auto& [toml, message] : expected) EXPECT_EQ(refusal(toml), message);
  EXPECT_THAT(refusal("\nbatch = [1"), HasSubstr("plan.toml:2: this is not valid TOML"));
  EXPECT_THAT(refusal("models = 'm'", "--scale small"), HasSubstr("has no small scale"));
}

TEST(Suite, Of2019HasTheStudysModelsAndGrid) {
  EXPECT_EQ(plan_of("--suite transformers-2019").cases.size(), 10 * 4 * 6);
  const Plan small = plan_of("--suite transformers-2019 --scale small");
  EXPECT_EQ(small.cases.size(), 10 * 6);
  EXPECT_EQ(describe(small.cases[0]), "gpt2 (small scale), batch 1 x seq 8");
  for (const Model& model : small.models) {
    const Json config = parse_json(
        read_text_file(Path(MLRACE_SOURCE_DIR) / "data/presets" / (model.name + ".json")));
    const int layers =
        config.value("num_hidden_layers", config.value("n_layer", config.value("n_layers", 0)));
    EXPECT_EQ(model.layers, layers / 6) << model.name;
  }
}

TEST(Suite, Of2024HasTwelveWorkloadsOnTheHighLevelApis) {
  const Plan plan = plan_of("--suite keras-2024");
  ASSERT_EQ(plan.cases.size(), 12);
  EXPECT_EQ(plan.contenders.size(), 6);
  for (const Case& spec : plan.cases) {
    EXPECT_EQ(name_of(spec.api), spec.task.name() == "generate" ? "low" : "high");
    EXPECT_EQ(spec.precision.name(), spec.model.value_or("").ends_with("7b") ? "bf16" : "fp32");
  }
}

TEST(Suite, IsNarrowedByModelStackAndTaskAndTakesAnotherGrid) {
  const Plan plan = plan_of(
      "--suite keras-2024 gemma-7b --task generate --stack PyTorch,keras-jax --seq 3 --rank 2");
  EXPECT_THAT(names_in(plan), ElementsAre("torch", "keras-jax"));
  EXPECT_THAT(described(plan), ElementsAre("Gemma generate: gemma-7b, batch 32 x seq 3",
                                           "Gemma generate, batch 1: gemma-7b, batch 1 x seq 3"));
  EXPECT_EQ(plan.models.size(), 1);
  EXPECT_EQ(plan_of("--suite keras-2024 gemma-7b --task generate --batch 2").cases.size(), 1);
}

TEST(Suite, RefusesWhatItDoesNotHave) {
  const StringMap expected{
      {"--suite keras-2042", "--suite cannot be 'keras-2042'; did you mean 'keras-2024'?"},
      {"--suite keras-2024 gemma-7", "the plan has no model 'gemma-7'; did you mean 'gemma-7b'?"},
      {"--suite keras-2024 --stack kera-tf",
       "the plan has no stack 'kera-tf'; did you mean 'keras-tf'?"},
      {"--suite keras-2024 --plan p", "a suite is a plan; give --suite or --plan, not both"},
      {"m --scale small", "--scale small needs a --suite or a --plan; for one model, use --layers"},
  };
  for (const auto& entry : expected) {
    EXPECT_EQ(complaint_of([&] { plan_of(entry.first); }), entry.second);
  }
  EXPECT_THAT(complaint_of([] { plan_of("--suite transformers-2019 --task train"); }),
              HasSubstr("the plan has no task 'train'"));
}

}  // namespace
}  // namespace mlrace
