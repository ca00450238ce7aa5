#include "provision/reshape.hpp"

#include "domain/json.hpp"
#include "provision/pipeline.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

bool is_sam(const Json& config) { return config.value("model_type", "") == "sam"; }

// False if the config counts no layers.
bool cut(Json& config, int layers, const std::string& model) {
  bool found = false;
  for (const char* key :
       {"num_hidden_layers", "n_layer", "n_layers", "num_layers", "num_decoder_layers",
        "encoder_layers", "decoder_layers", "num_single_layers", "layers_per_block"}) {
    if (!config.contains(key) || !config[key].is_number_integer()) continue;
    if (config[key] < layers) {
      throw InputError("{} has only {} layers; lower --layers", model, config[key].dump());
    }
    config[key] = layers;
    found = true;
  }
  if (config.contains("layer_types") && std::ssize(config["layer_types"]) > layers) {
    Json& types = config["layer_types"];
    types.erase(types.begin() + layers, types.end());
  }
  return found;
}

void set_image_size(Json& config, int size) {
  if (!is_sam(config)) {
    config["image_size"] = size;
    return;
  }
  for (const char* part : {"vision_config", "prompt_encoder_config"}) {
    config[part]["image_size"] = size;
    config[part].erase("image_embedding_size");
  }
}

// Only a key that is there, since the libraries take a misspelt one in silence.
void override_value(Json& config, const std::string& path, const std::string& text,
                    const std::string& model) {
  Json* place = &config;
  for (const std::string& key : split(path, '.')) {
    if (!place->contains(key)) {
      Strings keys;
      for (const auto& item : place->items()) keys.push_back(item.key());
      throw InputError("the config of {} has no '{}' to override; {}", model, path,
                       suggest(key, keys));
    }
    place = &(*place)[key];
  }
  const Json value = parse_json(text);
  const bool keeps_kind = place->is_null() || (value.is_number() && place->is_number()) ||
                          value.type() == place->type() || value.is_null();
  if (place->is_string() && !value.is_string()) {
    *place = text;
  } else if (keeps_kind && place != &config) {
    *place = value.is_discarded() ? Json(text) : value;
  } else {
    throw InputError("{} of {} cannot be '{}'; give a value like {}", path, model, text,
                     shorten(dump_json(*place), 40));
  }
}

}  // namespace

void keep_layers(Json& config, int layers, const std::string& model) {
  const Strings parts = parts_in(config);
  bool found = false;
  if (!parts.empty()) {
    found = cut(config[parts.front()], layers, model);
    if (config.contains("unet") && config.contains("vae")) cut(config["vae"], layers, model);
  } else {
    found = cut(is_sam(config) ? config["vision_config"] : config, layers, model);
  }
  if (!found) throw InputError("the config of {} gives no count of layers; drop --layers", model);
}

void reshape(Json& config, const Model& model) {
  if (model.layers && config.contains("unet") && model.weights == Weights::pretrained) {
    throw InputError(
        "a UNet's weights fit only its own depth; add --weights random, or drop --layers");
  }
  if (model.layers) keep_layers(config, *model.layers, model.name);
  if (model.image_size) set_image_size(config, *model.image_size);
  for (const auto& [path, text] : model.overrides) override_value(config, path, text, model.name);
}

}  // namespace mlrace
