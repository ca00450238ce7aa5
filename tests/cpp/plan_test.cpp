#include "fixtures/plans.hpp"
#include "run/case_runner.hpp"

namespace mlrace {
namespace {

TEST(Plan, DefaultsNeedOnlyAModel) {
  const Plan plan = plan_of("tiny-bert");
  EXPECT_THAT(names_in(plan), ElementsAre("torch", "tf", "jax", "onnxruntime", "openvino"));
  EXPECT_THAT(
      plan.cases,
      ElementsAre(Case{
          "tiny-bert", Task::named("forward"), 1, 128, Precision::fp32, {DeviceType::cpu}, 2, 1}));
  EXPECT_EQ(plan.models[0].weights, Weights::random);
}

TEST(Plan, ConfigMayHaveItsExtensionInCapitals) {
  const TemporaryFolder folder;
  EXPECT_EQ(plan_of(folder.file("CONFIG.JSON", "{}")).models[0].origin, ModelOrigin::config);
}

TEST(Plan, PresetComesFromTheHubWhenItsWeightsOrTokenizerAreNeeded) {
  EXPECT_EQ(plan_of("gpt2").models[0].origin, ModelOrigin::preset);
  const TemporaryFolder folder;
  for (const std::string& flag :
       Strings{"--weights pretrained", "--inputs " + folder.file("texts", "a").string()}) {
    const Model model = plan_of("gpt2 " + flag).models[0];
    EXPECT_EQ(model.location, "openai-community/gpt2");
    EXPECT_EQ(model.weights, Weights::pretrained);
  }
}

TEST(Plan, DefaultStacksSuitTheTaskAndTheApi) {
  EXPECT_THAT(names_in(plan_of("tiny-bert --task train")), ElementsAre("torch", "tf", "jax"));
  EXPECT_THAT(names_in(plan_of("tiny-bert --task lora")),
              ElementsAre("torch", "keras-jax", "keras-tf"));
  EXPECT_THAT(names_in(plan_of("tiny-bert --api high")),
              ElementsAre("torch", "tf", "keras-jax", "keras-tf"));
  EXPECT_THAT(names_in(plan_of("gpt2 --task generate")),
              ElementsAre("torch", "tf", "jax", "onnxruntime", "onnxruntime-genai", "openvino",
                          "llama.cpp", "ctranslate2"));
}

TEST(Plan, DefaultStacksSuitTheDevice) {
  EXPECT_THAT(names_in(plan_of("tiny-bert --device cuda")),
              ElementsAre("torch", "torch-graphs", "torch-compile", "tf", "jax", "onnxruntime"));
}

TEST(Plan, AllIsEveryStackThatHasTheTask) {
  const Plan plan = plan_of("tiny-bert --task lora --stack ALL,torch,old=torch");
  EXPECT_THAT(names_in(plan),
              ElementsAre("torch", "old", "torch-compile", "keras-jax", "keras-tf", "keras-torch"));
  EXPECT_TRUE(plan.is_unasked("keras-tf"));
  EXPECT_FALSE(plan.is_unasked("old"));
  EXPECT_FALSE(plan_of("tiny-bert --stack jax").is_unasked("jax"));
  EXPECT_EQ(plan_of("--suite transformers-2019 --stack all").contenders.size(), 5);
}

TEST(Plan, OptionsOfOneTaskAreRefusedInAnother) {
  EXPECT_EQ(plan_of("tiny-bert --task lora").cases[0].rank, 4);
  EXPECT_EQ(complaint_of([] { plan_of("tiny-bert --rank 2"); }), "--rank needs --task lora");
  EXPECT_EQ(complaint_of([] { plan_of("tiny-bert --task train --new-tokens 2"); }),
            "--new-tokens needs --task generate");
  EXPECT_THAT(complaint_of([] { plan_of("tiny-bert --task generate --api high"); }),
              HasSubstr("drop --api"));
}

TEST(Plan, CasesAreTheProductWithoutRepeatsAndRaceFromSmallToLarge) {
  const Plan plan = plan_of("a/b c/d@v1 --batch 4,1,4, --seq 128 --seq 8");
  ASSERT_EQ(plan.cases.size(), 8);
  EXPECT_EQ(describe(plan.cases[5]), "c/d@v1, batch 4 x seq 8");
  EXPECT_EQ(plan.models[1].location, "c/d");
  EXPECT_EQ(plan.models[1].revision, "v1");
  EXPECT_THAT(racing_order(plan.cases), ElementsAre(3, 1, 2, 0, 7, 5, 6, 4));
}

TEST(Plan, OneStackMayEnterTwice) {
  const Plan plan = plan_of(
      "m --stack torch,PyTorch --stack old=torch --set old:attention=EAGER --pin "
      "old:transformers==4.57.6");
  EXPECT_THAT(names_in(plan), ElementsAre("torch", "torch-2", "old"));
  EXPECT_THAT(plan.contenders[0].options, IsEmpty());
  EXPECT_EQ(plan.contenders[2].options.at("attention"), "eager");
  EXPECT_THAT(plan.contenders[2].pins, ElementsAre("transformers==4.57.6"));
}

TEST(Plan, FileNameMayHoldACommaOrAnEqualsSign) {
  const TemporaryFolder folder;
  const std::string file = folder.file("a,b=c.py", "");
  const Plan plan = plan_of(fmt::format("--stack mine={0} --stack {0}", file));
  EXPECT_THAT(names_in(plan), ElementsAre("mine", "a,b=c"));
  EXPECT_EQ(plan.contenders[0].script, file);
  EXPECT_EQ(plan.cases[0].model, std::nullopt);
}

TEST(Plan, NamedPythonBeatsTheSharedOne) {
  const Plan plan = plan_of("m --stack torch,jax --python jax:/bin/sh --python /bin/cat");
  EXPECT_EQ(plan.contenders[0].python, "/bin/cat");
  EXPECT_EQ(plan.contenders[1].python, "/bin/sh");
}

TEST(Plan, TextsAreLinesWhateverEndsThem) {
  const TemporaryFolder folder;
  const std::string file = folder.file("texts", "\xEF\xBB\xBFone, two\r\n\r\nthree\rfour");
  EXPECT_THAT(plan_of("m --inputs " + file).texts, ElementsAre("one, two", "three", "four"));
}

TEST(Plan, BadInputNamesTheCauseAndTheNextStep) {
  const StringMap expected{
      {"m --stack troch", "unknown stack 'troch'; did you mean 'torch'?"},
      {"m --stack a=torch,a=jax", "two contenders are named 'a'; rename one"},
      {"m --stack x=./absent.py", "there is no Python file ./absent.py; check the path"},
      {"m --stack ,", "--stack is empty; see mlrace stacks for the choices"},
      {"m --batch 0", "--batch cannot be '0'; give a whole number from 1 to 16777216"},
      {"m --seq 1.5", "--seq cannot be '1.5'; give a whole number from 1 to 16777216"},
      {"m --threads 5", "--threads cannot be '5'; give a whole number from 1 to 4"},
      {"m --seed 1 --seed 2", "--seed is given as 1 and 2; keep one"},
      {"m --task froward", "--task cannot be 'froward'; did you mean 'forward'?"},
      {"m --budget 0s", "--budget cannot be '0s'; give a time such as 30s or 2m"},
      {"m --tie 3", "--tie cannot be '3'; give a percentage such as 3%"},
      {"m --device tpu", "--device cannot be 'tpu'; give cpu, cuda, or a card such as cuda:1"},
      {"m --repeats 5", "a race decides its own length; drop --repeats, or add --protocol classic"},
      {"m --set troch:attention=eager",
       "--set names 'troch', which is not in the race; did you mean 'torch'?"},
      {"m --set jax:fast=1", "jax has no option 'fast'; choose from attention"},
      {"m --set torch:attention=spda", "torch's attention cannot be 'spda'; did you mean 'sdpa'?"},
      {"m --pin torch:-e==1", "--pin cannot be 'torch:-e==1'; write NAME:PACKAGE==VERSION"},
      {"m --python /bin/sh --pin jax:jax==1",
       "jax runs in your own Python, where mlrace installs nothing; drop the --pin"},
      {"m --pin onnxruntime:torch==2",
       "--pin torch==2 would not affect onnxruntime; pin only onnxruntime"},
      {"./absent",
       "there is no model at ./absent; give a folder, a config.json, a Hub id or a preset"},
      {"tiny-bert --weights pretrained",
       "tiny-bert comes without weights; drop --weights, or give a folder or Hub id"},
      {"--stack jax", "jax needs a MODEL; try: mlrace run tiny-bert"},
      {"--layers 2", "--layers needs a MODEL"},
  };
  for (const auto& entry : expected) {
    EXPECT_EQ(complaint_of([&] { plan_of(entry.first); }), entry.second);
  }
}

TEST(Plan, PastedAddressNamesItsModelAndRevision) {
  for (const auto& [typed, meant] :
       StringMap{{"https://huggingface.co/a/b", "a/b@"},
                 {"huggingface.co/a/b/?library=transformers#use", "a/b@"},
                 {"https://hf.co/a/b/blob/main/config.json", "a/b@"},
                 {"https://huggingface.co/a/b/tree/refs%2Fpr%2F1", "a/b@refs/pr/1"},
                 {"https://huggingface.co/bert-base-uncased/tree/v1", "bert-base-uncased@v1"},
                 {"a/b/", "a/b@"}}) {
    const Model model = plan_of(typed).models.at(0);
    EXPECT_EQ(model.location + "@" + model.revision.value_or(""), meant);
  }
  EXPECT_THAT(complaint_of([] { plan_of("https://huggingface.co/datasets/a/b"); }),
              HasSubstr("not a model's page"));
}

}  // namespace
}  // namespace mlrace
