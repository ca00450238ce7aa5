#include "models/checkpoint_source.hpp"

#include <algorithm>

#include "domain/model.hpp"
#include "models/checkpoint.hpp"
#include "models/config.hpp"
#include "models/footprint.hpp"
#include "models/read_signature.hpp"
#include "models/weight_files.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

namespace mlrace {

std::string CheckpointSource::model_type(const Path& main) const {
  return read_config(main).at("model_type");
}

void CheckpointSource::check(const ModelJob& job) const {
  const auto& [model, files, setup, pythons] = job;
  static_cast<void>(config_for(model, files.main));
  if (files.folder && model.weights == Weights::pretrained)
    check_weights(*files.folder, files.needed);

  const bool has_tokenizer =
      files.folder && std::ranges::any_of(files_in(*files.folder), is_tokenizer_file);
  if (!setup.plan.texts.empty() && !has_tokenizer) {
    throw InputError("{} has no tokenizer to read --inputs with; drop it, or give a model with one",
                     model.name);
  }
}

std::optional<ModelOutline> CheckpointSource::outline(const ModelJob& job) const {
  Json config = config_for(job.model, job.files.main);
  const std::string type = config.at("model_type");
  const auto footprint = [this, config = std::move(config)](const Case& spec) {
    const auto found = size(config, spec);
    return found ? std::optional(estimate_footprint(*found, spec)) : std::nullopt;
  };
  return ModelOutline{type, needs(type, job.setup.catalogue), footprint};
}

Signature CheckpointSource::signature(const ModelJob& job) const {
  return read_signature(*this, job);
}

Checkpoint CheckpointSource::prepare(const ModelJob& job) const {
  return make_checkpoint(*this, job);
}

Json CheckpointSource::config_for(const Model& model, const Path& main) const {
  Json config = read_config(main);
  if (model.layers && !keep_layers(config, *model.layers, model)) {
    throw InputError("the config of {} gives no count of layers; drop --layers", model.name);
  }
  if (model.image_size) set_image_size(config, *model.image_size);
  for (const auto& [path, text] : model.overrides) override_value(config, path, text, model.name);
  return config;
}

Json CheckpointSource::read_config(const Path& main) const {
  Json config = read_json_object(main);
  // timm names no type in its configs.
  if (config.contains("pretrained_cfg")) config.emplace("model_type", "timm_wrapper");
  if (!config.contains("model_type") || !config["model_type"].is_string()) {
    throw InputError("{} names no model_type; give the config of a transformers model",
                     main.string());
  }
  return config;
}

bool CheckpointSource::keep_layers(Json& config, int layers, const Model& model) const {
  return cut_layers(config, layers, model.name);
}

void CheckpointSource::set_image_size(Json& config, int size) const { config["image_size"] = size; }

std::optional<ModelSize> CheckpointSource::size(const Json& /*config*/,
                                                const Case& /*spec*/) const {
  return std::nullopt;
}

PythonNeeds CheckpointSource::needs(const std::string& type, const Catalogue& catalogue) const {
  return catalogue.for_model(catalogue.needs_of("torch"), type);
}

// transformers cannot read a config with a byte order mark, and the workers need its type, so any
// other must be written again.
bool CheckpointSource::loads_in_place(const ModelFiles& files) const {
  return read_json_object(files.main).contains("model_type") &&
         files.main.filename() == kConfigFile && is_safetensors(weight_files(files.needed)) &&
         !has_wrapped_names(files.main.parent_path(), files.needed) &&
         read_text_file(files.main).size() == std::filesystem::file_size(files.main);
}

void CheckpointSource::place_weights(const ModelJob& job, const Json& /*config*/,
                                     const Path& folder) const {
  const Path original = job.files.main.parent_path();
  const Strings weights = weight_files(job.files.needed);
  if (is_safetensors(weights) && !job.model.image_size && !has_wrapped_names(original, weights)) {
    link_files(original, weights, folder);
    return;
  }
  Convert request{folder / kWeightsFile};
  if (job.model.image_size) request.resize_for = folder;
  ask(job, "Converting", original, request);
}

}  // namespace mlrace
