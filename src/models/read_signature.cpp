#include "models/read_signature.hpp"

#include <algorithm>

#include "formats/tensor_file.hpp"
#include "models/checkpoint_source.hpp"
#include "models/config.hpp"
#include "models/read_head.hpp"
#include "models/weight_files.hpp"
#include "models/with_pins.hpp"
#include "tasks/inputs.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

std::vector<DescribedInput> parse_inputs(const Json& inputs) {
  std::vector<DescribedInput> described;
  for (const auto& [name, input] : inputs.items()) {
    const Json& pattern = input.at("pattern");
    const bool is_whole = !pattern.empty() && pattern.front().is_number_integer();
    Shape shape = input.at("shape").get<Shape>();
    shape.insert(shape.begin(), kBatchAxis);
    described.push_back({.name = name,
                         .shape = shape,
                         .dtype = is_whole ? "I64" : "F32",
                         .filling = pattern.empty() ? Filling::noise : Filling::pattern,
                         .pattern = pattern.get<std::vector<double>>()});
  }
  return described;
}

// The reply to `describe` in docs/protocol.md.
Signature parse_description(const Json& reply) {
  Signature signature{.family = Family::named(reply.at("family").get<std::string>()),
                      .max_tokens = reply.at("max_tokens").get<std::optional<int>>(),
                      .takes_lora = reply.at("takes_lora"),
                      .recipe = {.names = inputs_to_feed(reply.at("inputs").get<Strings>()),
                                 .vocab_size = reply.at("vocab_size"),
                                 .special_tokens = reply.at("special_tokens").get<Tokens>()},
                      .parameters = reply.value("parameters", 0.0)};
  signature.trained_parameters = reply.value("trained_parameters", signature.parameters);

  if (const Json decoder = reply.value("decoder", Json()); !decoder.is_null()) {
    signature.decoder = {decoder.at("parameters"), decoder.at("cache_values"),
                         decoder.at("has_experts")};
  }
  const Json tasks = reply.value("tasks", Json::object());
  for (const auto& [task, inputs] : tasks.items())
    signature.recipe.described[Task::named(task)] = parse_inputs(inputs);
  if (signature.family == Family::encoder) {
    signature.recipe.classifier_width = reply.at("width").get<std::optional<std::int64_t>>();
  }
  return signature;
}

void take_config(Signature& signature, const Json& config) {
  signature.config = dump_json(config);
  for (const auto& [key, value] : config.items()) {
    if (value.is_number_integer() && value > 0) signature.recipe.extents[key] = value;
  }
}

Signature ask_library(const CheckpointSource& source, const ModelJob& job, const Json& config,
                      const Strings& pins) {
  constexpr std::string_view kFile = "description.json";
  constexpr const char* kRevision = "2";  // Raised whenever the description gains a key.
  const ModelFiles& files = job.files;
  const bool with_head = runs_whole(job.setup.plan, job.model.name);
  const auto build = [&](const Path& folder) {
    write_config(folder / kConfigFile, config);
    Strings linked = files.folder ? files_in(*files.folder) : Strings();
    std::erase_if(linked, [](const std::string& name) { return !name.ends_with(".py"); });
    std::ranges::copy_if(files.needed, std::back_inserter(linked), is_processor_file);
    link_files(files.main.parent_path(), linked, folder);
    const Json request{{"op", "describe"}, {"inputs", known_inputs()}, {"with_head", with_head}};
    write_file(folder / kFile, dump_json(source.ask(job, "Reading", folder, request)));
  };
  // Only the model's own code and its processor can make the answer depend on more than the config.
  const std::string code = job.setup.plan.trust_remote_code || with_head ? files.revision : "";
  Cache::Key key{CacheKind::models,
                 job.model.name + ", signature",
                 {dump_json(config), code, join(known_inputs(), " "), MLRACE_VERSION, kRevision}};
  key.identity.insert(key.identity.end(), pins.begin(), pins.end());
  if (with_head) key.identity.emplace_back("with its head");

  return signature_in(parse_json(read_text_file(job.setup.cache.obtain(key, build) / kFile)));
}

// Otherwise one word in a stranger's config would choose what reads the rest of their files.
void require_trust_for(const Environment& environment, const ModelJob& job) {
  const Model& model = job.model;
  const bool is_users_own =
      model.origin == ModelOrigin::preset || model.origin == ModelOrigin::config;
  if (environment.unpatched.empty() || is_users_own || job.setup.plan.trust_remote_code) return;
  throw InputError(
      "{} runs only in {}, which has known security holes; if you trust the model, pass "
      "--trust-remote-code",
      model.name, environment.unpatched);
}

Signature ask_with_pins(const CheckpointSource& source, const ModelJob& job, const Json& config) {
  const PythonNeeds needs = source.needs(source.model_type(job.files.main), job.setup.catalogue);
  require_trust_for(job.setup.catalogue.environments.at(needs.environment), job);
  return with_first_pins_that_work(
      job, needs, [&](const Strings& pins) { return ask_library(source, job, config, pins); });
}

// Without PyTorch, the other stacks can still run a text model on what its config says.
Signature guess_from(const Json& config) {
  const Json positions =
      config.value("max_position_embeddings", config.value("n_positions", Json()));
  Signature signature{
      .max_tokens = positions.get<std::optional<int>>(),
      .recipe = {.names = {"input_ids", "attention_mask"}, .vocab_size = config.at("vocab_size")}};
  take_config(signature, config);
  return signature;
}

Signature ask_or_guess(const CheckpointSource& source, const ModelJob& job, const Json& config) {
  try {
    return ask_with_pins(source, job, config);
  } catch (const Failure& failure) {
    const auto uses_head = [](const Case& spec) {
      return traits_of(spec.task).uses_head || traits_of(spec.task).runs_whole;
    };
    const bool can_guess = config.contains("vocab_size") &&
                           std::ranges::none_of(job.setup.plan.cases_of(job.model.name), uses_head);
    if (failure.status() != Status::setup_failed || !can_guess) throw;
    job.setup.progress.note(
        fmt::format("Taking {} to be a text model, since it could not be read: {}", job.model.name,
                    failure.what()));
    return guess_from(config);
  }
}

void check_options_suit(const Model& model, const Plan& plan, const InputRecipe& recipe) {
  if (!plan.texts.empty() && !contains(recipe.names, "input_ids")) {
    throw InputError("{} reads no text; drop --inputs", model.name);
  }
  if (model.image_size && runs_whole(plan, model.name)) {
    throw InputError("the processor of {} sets the size of its images; drop --image-size",
                     model.name);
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

Signature signature_in(const Json& description) {
  Signature signature = parse_description(description);
  take_config(signature, description.at("config"));
  take_head(signature, description);
  return signature;
}

Signature read_signature(const CheckpointSource& source, const ModelJob& job) {
  const Model& model = job.model;
  const Json config = source.config_for(model, job.files.main);
  Signature signature = ask_or_guess(source, job, config);
  signature.model_type = source.model_type(job.files.main);

  InputRecipe& recipe = signature.recipe;
  recipe.seed = job.setup.plan.seed;
  if (model.image_size) recipe.extents["image_size"] = *model.image_size;
  const Json classes = config.value("num_labels", Json());
  if (classes.is_number_integer() && classes > 1) recipe.classes = classes;

  if (recipe.names.empty() && recipe.described.empty() && !runs_whole(job.setup.plan, model.name)) {
    throw Failure(Status::unsupported,
                  "{} takes no tokens, images or spectrograms by themselves; try --task {}",
                  signature.model_type, whole_model_task().name());
  }
  check_options_suit(model, job.setup.plan, recipe);
  return signature;
}

}  // namespace mlrace
