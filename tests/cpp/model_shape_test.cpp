#include "domain/json.hpp"
#include "fixtures/helpers.hpp"
#include "models/config.hpp"
#include "models/diffusers.hpp"
#include "models/footprint.hpp"
#include "models/table.hpp"
#include "models/transformers.hpp"
#include "models/weight_files.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

Path preset(const std::string& name) {
  return Path(MLRACE_SOURCE_DIR) / "data/presets" / (name + ".json");
}

const CheckpointSource& source_of_preset(const std::string& name) {
  return dynamic_cast<const CheckpointSource&>(source_for_config(preset(name), {}));
}

Json reshaped(const std::string& name, Model model) {
  model.name = name;
  return source_of_preset(name).config_for(model, preset(name));
}

std::optional<ModelSize> size_of(const std::string& config) {
  return transformers_source().size(parse_json(config), {});
}

// The files that a pipeline with these in its unet needs, beyond its configs.
Strings weights_chosen(Strings names) {
  const Strings configs{"model_index.json", "unet/config.json"};
  names.insert(names.end(), configs.begin(), configs.end());
  const Plan plan;
  const Catalogue catalogue;
  const Paths paths;
  Progress silence;
  Cache cache("", silence);
  Launcher launcher;
  Strings needed = source_for_files(names).needed_files(
      {}, names, {plan, catalogue, paths, cache, silence, launcher});
  std::erase_if(needed, [&](const std::string& name) { return contains(configs, name); });
  return needed;
}

TEST(ModelSize, IsUnknownRatherThanTooSmallWhereTheVocabularyIsNoNumber) {
  EXPECT_TRUE(size_of(R"({"dim": 8, "n_layers": 1, "vocab_size": 100})"));
  EXPECT_FALSE(size_of(R"({"dim": 8, "n_layers": 1, "vocab_size": "n/a"})"));
}

TEST(Footprint, ParametersAreWithinAFewPercentOfThePublishedCounts) {
  const Json published = read_json_object(Path(MLRACE_SOURCE_DIR) / "tests/data/parameters.json");
  for (const auto& [name, millions] : published.items()) {
    const auto found = source_of_preset(name).size(
        reshaped(name, {}), {.task = Task::named(name.ends_with("7b") ? "generate" : "forward")});
    // Of SAM it counts only the large matrices of the image encoder.
    const double margin = name == "sam-vit-base" ? 0.1 : 0.02;
    EXPECT_NEAR(found.value_or(ModelSize{}).parameters / 1e6 / millions.get<double>(), 1, margin)
        << name;
  }
}

TEST(Footprint, IsUnknownForOtherArchitecturesAndSurvivesOddConfigs) {
  EXPECT_FALSE(size_of(R"({"model_type": "resnet", "depths": [3]})"));
  EXPECT_FALSE(size_of(R"({"model_type": "x", "hidden_size": "big"})"));
  const auto huge = size_of(R"({"model_type": "x", "dim": 1e30, "n_layer": 1})");
  EXPECT_GT(estimate_footprint(huge.value_or(ModelSize{}), {}).expected, 1'000'000 * kGiB);
}

TEST(Footprint, TrainingTakesFourTimesTheWeightsOfThePartThatTrains) {
  const Signature model{.parameters = 4 * kGiB, .trained_parameters = kGiB};
  EXPECT_FALSE(why_too_large(model, {.precision = Precision::bf16}, 8 * kGiB));
  EXPECT_STREQ(why_too_large(model, {}, 8 * kGiB).value_or(Failure(Status::ok, "")).what(),
               "its weights alone take 16.0 GiB in fp32, over the memory limit of 8.0 GiB");
  EXPECT_FALSE(why_too_large(model, {.task = Task::named("train")}, 16 * kGiB));
  EXPECT_TRUE(why_too_large(model, {.task = Task::named("train")}, 15 * kGiB));
}

TEST(Reshape, ReachesIntoTheConfigsOfParts) {
  const Json sam = reshaped(
      "sam-vit-base",
      {.layers = 2, .image_size = 64, .overrides = {{"vision_config.global_attn_indexes", "[1]"}}});
  EXPECT_EQ(sam["vision_config"]["num_hidden_layers"], 2);
  EXPECT_EQ(sam["vision_config"]["global_attn_indexes"], Json::array({1}));
  EXPECT_EQ(sam["prompt_encoder_config"]["image_size"], 64);
  const Json diffusion =
      reshaped("stable-diffusion-v1-4", {.weights = Weights::random, .layers = 1});
  EXPECT_EQ(diffusion["unet"]["layers_per_block"], 1);
  EXPECT_EQ(diffusion["vae"]["layers_per_block"], 1);
}

TEST(Reshape, RefusesWhatTheLibraryWouldIgnoreOrMisread) {
  EXPECT_EQ(complaint_of([] { reshaped("gpt2", {.overrides = {{"vocab_sise", "9"}}}); }),
            "the config of gpt2 has no 'vocab_sise' to override; did you mean 'vocab_size'?");
  EXPECT_EQ(complaint_of([] { reshaped("gpt2", {.overrides = {{"vocab_size", "many"}}}); }),
            "vocab_size of gpt2 cannot be 'many'; give a value like 50257");
  EXPECT_THAT(complaint_of([] { reshaped("stable-diffusion-v1-4", {.layers = 1}); }),
              HasSubstr("add --weights random"));
}

TEST(Pipeline, PlainWeightsArePreferredToVariants) {
  const std::string stem = "unet/diffusion_pytorch_model";
  EXPECT_THAT(weights_chosen({stem + ".fp16.safetensors", stem + ".bin", stem + ".safetensors"}),
              ElementsAre(stem + ".safetensors"));
  EXPECT_THAT(weights_chosen({stem + ".fp16.safetensors"}),
              ElementsAre(stem + ".fp16.safetensors"));
  EXPECT_THAT(weights_chosen({stem + ".safetensors.index.json", stem + "-1-of-1.safetensors",
                              stem + ".fp16-1-of-1.safetensors"}),
              ElementsAre(stem + ".safetensors.index.json", stem + "-1-of-1.safetensors"));
  EXPECT_THAT(
      complaint_of([] { static_cast<void>(diffusers_source().read_config("m/model_index.json")); }),
      HasSubstr("m has no unet or transformer"));
}

TEST(Footprint, CountsEveryExpert) {
  const auto billions = [](const std::string& config) {
    return size_of(config).value_or(ModelSize{}).parameters / 1e9;
  };
  // The published counts, less the head: Mixtral 8x7B, Qwen1.5-MoE-A2.7B, Qwen3-30B-A3B and
  // DeepSeekMoE 16B.
  EXPECT_NEAR(billions(R"({"model_type": "mixtral", "vocab_size": 32000, "hidden_size": 4096,
      "intermediate_size": 14336, "num_hidden_layers": 32, "num_attention_heads": 32,
      "num_key_value_heads": 8, "num_local_experts": 8})"),
              46.6, 0.1);
  EXPECT_NEAR(billions(R"({"model_type": "qwen2_moe", "vocab_size": 151936, "hidden_size": 2048,
      "intermediate_size": 5632, "num_hidden_layers": 24, "num_attention_heads": 16,
      "num_experts": 60, "moe_intermediate_size": 1408, "shared_expert_intermediate_size": 5632})"),
              14.0, 0.1);
  EXPECT_NEAR(billions(R"({"model_type": "qwen3_moe", "vocab_size": 151936, "hidden_size": 2048,
      "num_hidden_layers": 48, "num_attention_heads": 32, "num_key_value_heads": 4, "head_dim": 128,
      "num_experts": 128, "moe_intermediate_size": 768, "mlp_only_layers": []})"),
              30.2, 0.1);
  EXPECT_NEAR(billions(R"({"model_type": "deepseek", "vocab_size": 102400, "hidden_size": 2048,
      "intermediate_size": 10944, "num_hidden_layers": 28, "num_attention_heads": 16,
      "n_routed_experts": 64, "n_shared_experts": 2, "moe_intermediate_size": 1408,
      "first_k_dense_replace": 1})"),
              16.2, 0.1);
}

TEST(Reshape, CutsALanguageModelThatIsNestedAndCountsAllParts) {
  const std::string part =
      R"({"hidden_size": 8, "num_hidden_layers": 3, "no_rope_layers": [1, 1, 0]})";
  Json config = {{"text_config", parse_json(part)}, {"vision_config", parse_json(part)}};
  EXPECT_EQ(size_of(dump_json(config)).value_or(ModelSize{}).parameters, 2 * 3 * 12 * 8 * 8);
  EXPECT_TRUE(cut_layers(config, 2, "model"));
  EXPECT_EQ(dump_json(config["text_config"]),
            R"({"hidden_size":8,"no_rope_layers":[1,1],"num_hidden_layers":2})");
  EXPECT_EQ(config["vision_config"], parse_json(part));
}

TEST(Config, KeepsTheNumbersThatOnlyPythonWrites) {
  const TemporaryFolder folder;
  write_file(folder / "in.json", R"({"a": [Infinity, -Infinity, NaN], "b": "\" NaN"})");
  write_config(folder / "out.json", read_json_object(folder / "in.json"));
  EXPECT_EQ(join(split(read_text_file(folder / "out.json"), '\n'), ""),
            R"({"a": [Infinity,-Infinity,NaN],"b": "\" NaN"})");
}

}  // namespace
}  // namespace mlrace
