#include "provision/signature.hpp"

#include <algorithm>

#include "domain/json.hpp"
#include "provision/model_files.hpp"
#include "provision/pipeline.hpp"
#include "provision/reshape.hpp"
#include "tasks/inputs.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

Json ask_transformers(const Model& model, const ModelFiles& files, const Json& config,
                      const SetupContext& setup, PythonPool& pythons) {
  constexpr std::string_view kFile = "description.json";
  const bool trusted = setup.plan.trust_remote_code;
  const auto build = [&](const Path& folder) {
    write_file(folder / kConfigFile, dump_json(config, 2));
    for (const std::string& name : files.folder ? files_in(*files.folder) : Strings{}) {
      if (name.ends_with(".py"))
        std::filesystem::create_symlink(*files.folder / name, folder / name);
    }
    const Path python = pythons.for_job(preparing_needs(config.at("model_type"), setup.catalogue));
    setup.progress.stage("Reading " + model.name);
    write_file(folder / kFile, dump_json(pythons.ask(python, {{"op", "describe"},
                                                              {"model_dir", folder},
                                                              {"trust_remote_code", trusted},
                                                              {"inputs", known_inputs()}})));
  };
  const Cache::Key key{CacheKind::models,
                       model.name + ", signature",
                       {dump_json(config), trusted ? files.revision : "", join(known_inputs(), " "),
                        MLRACE_VERSION}};
  return parse_json(read_text_file(setup.cache.obtain(key, build) / kFile));
}

// Without PyTorch, the other stacks can still run a text model on what its config says.
Json guess(const Json& config) {
  return {
      {"inputs", {"input_ids", "attention_mask"}},
      {"family", "encoder"},
      {"vocab_size", config.at("vocab_size")},
      {"special_tokens", Json::array()},
      {"max_tokens", config.value("max_position_embeddings", config.value("n_positions", Json()))},
      {"width", nullptr},
      {"takes_lora", true},
      {"config", config}};
}

Json describe(const Model& model, const ModelFiles& files, const SetupContext& setup,
              PythonPool& pythons) {
  const Json config = config_for(model, files);
  try {
    return ask_transformers(model, files, config, setup, pythons);
  } catch (const Failure& failure) {
    const bool needs_head =
        std::ranges::any_of(setup.plan.cases_of(model.name),
                            [](const Case& spec) { return traits_of(spec.task).uses_head; });
    if (failure.status() != Status::setup_failed || needs_head || !config.contains("vocab_size"))
      throw;
    return guess(config);
  }
}

std::vector<DescribedInput> described_from(const Json& inputs) {
  std::vector<DescribedInput> described;
  for (const auto& [name, input] : inputs.items()) {
    const Json& pattern = input.at("pattern");
    described.push_back({name, input.at("shape").get<std::vector<std::int64_t>>(),
                         pattern.get<std::vector<double>>(),
                         !pattern.empty() && pattern.front().is_number_integer()});
  }
  return described;
}

InputRecipe recipe_from(const Json& facts, const Json& config, const Model& model,
                        const Plan& plan) {
  InputRecipe recipe{.names = inputs_to_feed(facts.at("inputs").get<Strings>()),
                     .vocab_size = facts.at("vocab_size"),
                     .special_tokens = facts.at("special_tokens").get<Tokens>(),
                     .seed = plan.seed};
  for (const auto& [key, value] : facts.at("config").items()) {
    if (value.is_number_integer() && value > 0) recipe.extents[key] = value;
  }
  if (model.image_size) recipe.extents["image_size"] = *model.image_size;
  if (const Json classes = config.value("num_labels", Json());
      classes.is_number_integer() && classes > 1) {
    recipe.classes = classes;
  }
  const Json tasks = facts.value("tasks", Json::object());
  for (const auto& [task, inputs] : tasks.items())
    recipe.described[Task::named(task)] = described_from(inputs);
  if (facts.at("family") == "encoder") {
    recipe.classifier_width = facts.at("width").get<std::optional<std::int64_t>>();
  }
  return recipe;
}

void check_options(const Model& model, const Plan& plan, const InputRecipe& recipe) {
  if (!plan.texts.empty() && !contains(recipe.names, "input_ids")) {
    throw InputError("{} reads no text; drop --inputs", model.name);
  }
  if (!model.image_size || !recipe.described.empty()) return;
  if (!contains(recipe.names, "pixel_values")) {
    throw InputError("{} takes no images; drop --image-size", model.name);
  }
  const auto patch = recipe.extents.find("patch_size");
  if (patch != recipe.extents.end() && *model.image_size % patch->second != 0) {
    throw InputError("{} cuts images into patches of {}; give a multiple of that as --image-size",
                     model.name, patch->second);
  }
}

}  // namespace

PythonNeeds preparing_needs(const std::string& model_type, const Catalogue& catalogue) {
  PythonNeeds needs = catalogue.for_model(catalogue.needs_of("torch"), model_type);
  if (model_type == kPipelineType) needs.modules.emplace_back("diffusers");
  return needs;
}

Json config_for(const Model& model, const ModelFiles& files) {
  Json config = read_config(files.config);
  reshape(config, model);
  return config;
}

Signature read_signature(const Model& model, const ModelFiles& files, const SetupContext& setup,
                         PythonPool& pythons) {
  const Json facts = describe(model, files, setup, pythons);
  Signature signature{.model_type = read_config(files.config).at("model_type"),
                      .family = Family::named(facts.at("family").get<std::string>()),
                      .max_tokens = facts.at("max_tokens").get<std::optional<int>>(),
                      .takes_lora = facts.at("takes_lora"),
                      .config = dump_json(facts.at("config")),
                      .recipe = recipe_from(facts, config_for(model, files), model, setup.plan),
                      .parameters = facts.value("parameters", 0.0)};
  signature.trained_parameters = facts.value("trained_parameters", signature.parameters);
  if (signature.recipe.names.empty() && signature.recipe.described.empty()) {
    throw Failure(Status::unsupported, "{} takes no tokens, images or spectrograms by themselves",
                  signature.model_type);
  }
  check_options(model, setup.plan, signature.recipe);
  return signature;
}

}  // namespace mlrace
