#include "plan/models.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"

namespace mlrace {
namespace {

constexpr int kMostLayers = 10'000;
constexpr int kMostPixels = 16'384;

bool could_be_hub_id(std::string_view id) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789._-/";
  return !id.empty() && lowercase(id).find_first_not_of(kAllowed) == std::string::npos &&
         std::ranges::count(id, '/') <= 1 && !id.starts_with('.') && !id.starts_with('/') &&
         !id.ends_with('/') && !id.ends_with(".json");
}

Model locate(const std::string& name, const Catalogue& catalogue) {
  if (contains(catalogue.presets, name)) return {name, ModelSource::preset, name};
  if (trim(name).empty()) throw InputError("a MODEL is empty; give a Hub id, a folder or a preset");
  std::error_code ignored;
  const Path path = user_path(name);
  if (std::filesystem::is_directory(path, ignored)) return {name, ModelSource::folder, path};
  if (std::filesystem::exists(path, ignored)) {
    if (lowercase(path.extension().string()) == ".json") return {name, ModelSource::config, path};
    throw InputError("{} is no model; give the folder that holds config.json and the weights",
                     name);
  }

  const std::size_t at = name.find('@');
  Model model{name, ModelSource::hub, name.substr(0, at)};
  if (at != std::string::npos) model.revision = name.substr(at + 1);
  if (!could_be_hub_id(model.location) || model.revision == "") {
    throw InputError("there is no model at {}; give a folder, a config.json, a Hub id or {}", name,
                     enumerate(catalogue.presets, "or"));
  }
  return model;
}

}  // namespace

std::vector<Model> plan_models(const Options& options, const Catalogue& catalogue) {
  const auto weights = options.choice("weights", {"pretrained", "random"});
  std::vector<Model> models;
  for (const std::string& name : options.models) {
    if (std::ranges::count(models, name, &Model::name) > 0) continue;
    Model model = locate(name, catalogue);
    const bool bare = model.source == ModelSource::preset || model.source == ModelSource::config;
    if (bare && weights == "pretrained") {
      throw InputError("{} comes without weights; drop --weights, or give a folder or Hub id",
                       name);
    }
    if (bare || weights == "random") model.weights = Weights::random;
    model.layers = options.integer("layers", 1, kMostLayers);
    model.image_size = options.integer("image-size", 1, kMostPixels);
    models.push_back(model);
  }
  for (const std::string_view option :
       {"weights", "layers", "image-size", "inputs", "trust-remote-code"}) {
    if (models.empty() && options.has(option)) throw InputError("--{} needs a MODEL", option);
  }
  return models;
}

}  // namespace mlrace
