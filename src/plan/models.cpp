#include "plan/models.hpp"

#include <algorithm>

#include "models/table.hpp"
#include "support/error.hpp"
#include "tasks/run_options.hpp"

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

// "owner/name@revision", from the address of any of a model's pages.
std::optional<std::string> id_in_address(std::string_view address) {
  Strings parts = split(address.substr(0, address.find_first_of("?#")), '/');
  if (!parts.empty() && contains(Strings{"http:", "https:"}, lowercase(parts[0])))
    parts.erase(parts.begin());
  const Strings hosts{"huggingface.co", "www.huggingface.co", "hf.co"};
  if (parts.empty() || !contains(hosts, lowercase(parts[0]))) return std::nullopt;
  parts.erase(parts.begin());
  if (parts.empty() || contains(Strings{"datasets", "spaces", "models", "collections"}, parts[0])) {
    throw InputError("{} is not a model's page; give an address such as huggingface.co/owner/name",
                     address);
  }
  const Strings views{"tree", "blob", "resolve", "commit", "commits"};
  // The oldest models have no owner in their ids.
  const bool has_no_owner = parts.size() == 1 || (parts.size() > 2 && contains(views, parts[1]));
  const std::size_t length = has_no_owner ? 1 : 2;
  std::string id = join(std::span(parts).first(length), "/");
  if (parts.size() < length + 2 || !contains(views, parts[length]) || parts[length + 1] == "main")
    return id;
  std::string revision = parts[length + 1];  // Such as refs%2Fpr%2F1.
  for (std::size_t at = 0; (at = lowercase(revision).find("%2f")) != std::string::npos;)
    revision.replace(at, 3, "/");
  return id + "@" + revision;
}

Model locate(const std::string& name, const Path& folder, const Catalogue& catalogue) {
  if (trim(name).empty()) throw InputError("a MODEL is empty; give a Hub id, a folder or a preset");
  std::error_code ignored;
  const Path path = user_path(name.starts_with('~') ? name : (folder / name).string());
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  // People name a model's folder after the model, and then they mean the folder and not the preset.
  const bool is_shadowed = is_folder && catalogue.preset_origins.contains(name);
  if (contains(catalogue.presets, name) && !is_shadowed) return {name, ModelOrigin::preset, name};
  const ModelSource* source =
      std::filesystem::exists(path, ignored) ? source_for_path(path) : nullptr;
  if (source != nullptr) return {name, ModelOrigin::named(source->traits().name), path};
  if (is_folder) return {name, ModelOrigin::folder, path};
  if (std::filesystem::exists(path, ignored)) {
    if (lowercase(path.extension().string()) == ".json") return {name, ModelOrigin::config, path};
    throw InputError("{} is no model; give the folder that holds config.json and the weights",
                     name);
  }

  std::string id = id_in_address(trim(name)).value_or(std::string(trim(name)));
  // "owner/name/" is a Hub id with a stray slash, while "name/" is a folder that is not there.
  if (id.ends_with('/') && std::ranges::count(id, '/') == 2) id.pop_back();
  const std::size_t at = id.find('@');
  Model model{name, ModelOrigin::hub, id.substr(0, at)};
  if (at != std::string::npos) model.revision = id.substr(at + 1);
  if (!could_be_hub_id(model.location) || model.revision == "") {
    throw InputError("there is no model at {}; give a folder, a config.json, a Hub id or a preset",
                     name);
  }
  return model;
}

StringMap read_overrides(const Options& options) {
  StringMap overrides;
  for (const std::string& text : options.all(option::kOverride)) {
    const std::size_t at = text.find('=');
    if (at == std::string::npos || trim(text.substr(0, at)).empty()) {
      throw InputError("--override cannot be '{}'; write KEY=VALUE", text);
    }
    overrides[std::string(trim(text.substr(0, at)))] = trim(text.substr(at + 1));
  }
  return overrides;
}

}  // namespace

Model plan_model(const std::string& name, const Path& folder, const Options& options,
                 const Catalogue& catalogue) {
  const auto weights = options.choice<Weights>(option::kWeights);
  Model model = options.reading(option::kModels, [&] { return locate(name, folder, catalogue); });
  // The user's texts need the tokenizer, which only the Hub has.
  const bool needs_hub = weights == Weights::pretrained || options.has(option::kInputs) ||
                         options.has(option::kData) || options.has(option::kChat) ||
                         options.has(option::kMaxDrop);
  if (model.origin == ModelOrigin::preset && needs_hub && catalogue.preset_origins.contains(name)) {
    model = {name, ModelOrigin::hub, catalogue.preset_origins.at(name)};
  }
  if (options.has(option::kData) && !model.origin.known())
    model.origin = ModelOrigin::named(source_of(model).with_data(model).traits().name);
  model.feed = split(join(options.all(option::kFeed), ","), ',');
  const SourceTraits& source = source_of(model).traits();
  if (source.is_finished_graph) {
    for (const OptionSpec& flag :
         {option::kWeights, option::kLayers, option::kOverride, option::kPrecision}) {
      if (options.has(flag)) throw InputError("{} is a finished graph; drop --{}", name, flag.name);
    }
  }
  if (!source.takes_feed && !model.feed.empty()) {
    throw InputError("--feed is for graph files, and {} is none; drop it", name);
  }
  const bool bare = model.origin == ModelOrigin::preset || model.origin == ModelOrigin::config;
  if (bare && weights == Weights::pretrained) {
    throw InputError("{} comes without weights; drop --weights, or give a folder or Hub id", name);
  }
  if (bare || weights == Weights::random) model.weights = Weights::random;
  model.layers = options.integer(option::kLayers, 1, kMostLayers);
  model.image_size = options.integer(option::kImageSize, 1, kMostPixels);
  model.overrides = options.reading(option::kOverride, [&] { return read_overrides(options); });
  return model;
}

}  // namespace mlrace
