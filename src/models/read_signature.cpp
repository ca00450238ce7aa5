#include "models/read_signature.hpp"

#include <algorithm>

#include "models/checkpoint_source.hpp"
#include "models/config.hpp"
#include "models/description.hpp"
#include "models/weight_files.hpp"
#include "models/with_pins.hpp"
#include "tasks/inputs.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

Signature ask_library(const CheckpointSource& source, const ModelJob& job, const Json& config,
                      const Strings& pins) {
  const ModelFiles& files = job.files;
  const bool with_head = largest_part(job.setup.plan, job.model.name) == ModelPart::whole;
  const auto build = [&](const Path& folder) {
    write_config(folder / kConfigFile, config);
    Strings linked = files.folder ? files_in(*files.folder) : Strings();
    std::erase_if(linked, [](const std::string& name) { return !name.ends_with(".py"); });
    std::ranges::copy_if(files.needed, std::back_inserter(linked), is_processor_file);
    link_files(files.main.parent_path(), linked, folder);
    return source.ask(job, "Reading", folder, Describe{known_inputs(), with_head});
  };

  // Only the model's own code and its processor can make the answer depend on more than the config.
  const std::string code = job.setup.plan.trust_remote_code || with_head ? files.revision : "";
  Cache::Key key{
      CacheKind::models,
      job.model.name + ", signature",
      {dump_json(config), code, join(known_inputs(), " "), MLRACE_VERSION, Description::kRevision}};
  key.identity.insert(key.identity.end(), pins.begin(), pins.end());
  if (with_head) key.identity.emplace_back("with its head");

  return signature_in(job.setup.cache.remember<Description>(key, build));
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
  return signature_in({.config = config,
                       .inputs = {"input_ids", "attention_mask"},
                       .vocab_size = config.at("vocab_size"),
                       .max_tokens = positions.get<std::optional<int>>()});
}

Signature ask_or_guess(const CheckpointSource& source, const ModelJob& job, const Json& config) {
  try {
    return ask_with_pins(source, job, config);
  } catch (const Failure& failure) {
    const bool can_guess = config.contains("vocab_size") &&
                           largest_part(job.setup.plan, job.model.name) == ModelPart::backbone;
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
  if (model.image_size && largest_part(plan, model.name) == ModelPart::whole) {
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

  if (recipe.names.empty() && recipe.described.empty() &&
      largest_part(job.setup.plan, model.name) != ModelPart::whole) {
    throw Failure(Status::unsupported,
                  "{} takes no tokens, images or spectrograms by themselves; try --task {}",
                  signature.model_type, task_for(ModelPart::whole).name());
  }
  check_options_suit(model, job.setup.plan, recipe);
  return signature;
}

}  // namespace mlrace
