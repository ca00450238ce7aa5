#include "models/config.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/replace_all.hpp"
#include "support/text.hpp"

namespace mlrace {

Json read_json_object(const Path& file) {
  std::string text = read_text_file(file, kLargestConfig);
  // Strings are matched too, so that words within them are passed over.
  static const RE2 words(R"re(()("(?:[^"\\]|\\.)*"|-?Infinity|NaN))re");
  replace_all(text, words, [](const std::string& word) {
    return word.starts_with('"') ? word : fmt::format(R"({{"__float__":"{}"}})", word);
  });
  if (const auto fault = find_json_fault(text); fault && fault->passes_limit) {
    throw InputError("cannot read {}: {}", file.string(), fault->cause);
  }
  Json object = parse_json(text);
  if (!object.is_object()) {
    throw InputError("{} is not a valid JSON object; mend it, or fetch it again", file.string());
  }
  return object;
}

void write_config(const Path& file, const Json& config) {
  static const RE2 wrapped(R"re(\{\s*"__float__": "(-?Infinity|NaN)"\s*\})re");
  std::string text = dump_json(config, 2);
  RE2::GlobalReplace(&text, wrapped, R"(\1)");
  write_file(file, text);
}

double config_number(const Json& config, std::initializer_list<const char*> keys,
                     double otherwise) {
  for (const char* key : keys) {
    const auto found = config.find(key);
    if (found != config.end() && found->is_number() && *found > 0) return *found;
  }
  return otherwise;
}

std::vector<double> config_numbers(const Json& config, const char* key) {
  std::vector<double> values;
  for (const Json& item : config.value(key, Json::array())) {
    if (item.is_number()) values.push_back(item);
  }
  return values;
}

namespace {

bool cut_own_layers(Json& config, int layers, const std::string& model) {
  const double depth = config_number(config, {"num_hidden_layers"});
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
  for (const auto& [key, list] : config.items()) {
    const bool has_one_for_each_layer =
        key.ends_with("layer_types") ||
        (key.find("layer") != std::string::npos && static_cast<double>(list.size()) == depth);
    if (list.is_array() && has_one_for_each_layer && std::ssize(list) > layers)
      list.erase(list.begin() + layers, list.end());
  }
  return found;
}

}  // namespace

bool cut_layers(Json& config, int layers, const std::string& model) {
  const bool found = cut_own_layers(config, layers, model);
  const auto text = config.find("text_config");
  if (text == config.end() || !text->is_object()) return found;
  // A nested config is often saved without the values that are its defaults.
  if (!cut_own_layers(*text, layers, model)) (*text)["num_hidden_layers"] = layers;
  return true;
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

}  // namespace mlrace
