#include "models/fetch.hpp"

#include "models/config.hpp"
#include "models/hub.hpp"
#include "models/model_source.hpp"
#include "models/table.hpp"
#include "models/weight_files.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {
namespace {

ModelFiles find_file(const Model& model, const Plan& plan) {
  const ModelSource& source = source_of(model);
  const Path path = model.location;
  const Path folder = std::filesystem::is_directory(path) ? path : path.parent_path();
  Strings names = source.files_at(path);
  // A run that is resumed must find the same tensors too.
  if (plan.examples) names.push_back(*plan.examples);
  return {&source, path, std::nullopt, digest_files(folder, names)};
}

ModelFiles find_folder(const Model& model, const SetupContext& setup) {
  const Path folder = model.location;
  const Strings names = model_files_in(folder);
  const Strings needed = source_for_files(names).needed_files(model, names, setup);
  const Path main = folder / needed.front();
  return {&source_for_config(main, names), main, folder, digest_files(folder, needed), needed};
}

// An earlier release may have begun the run, and needed fewer of the tokenizer's files.
bool has_revision(const ModelFiles& files, const std::string& revision) {
  if (revision == files.revision || !files.folder) return revision == files.revision;
  Strings names = files.needed;
  std::erase(names, kChatTemplateFile);
  if (revision == digest_files(*files.folder, names)) return true;
  std::erase_if(names, is_tokenizer_file);
  return revision == digest_files(*files.folder, names);
}

ModelFiles find_config(const Path& config) {
  const std::string revision = digest({read_text_file(config, kLargestConfig)});
  return {&source_for_config(config, {config.filename()}), config, std::nullopt, revision};
}

ModelFiles find_locally(const Model& model, const SetupContext& setup) {
  if (model.origin == ModelOrigin::folder) return find_folder(model, setup);
  if (model.origin == ModelOrigin::config) return find_config(model.location);
  if (model.origin == ModelOrigin::preset) {
    return find_config(setup.paths.data / "presets" / (model.location + ".json"));
  }
  return find_file(model, setup.plan);
}

}  // namespace

std::string digest_files(const Path& folder, const Strings& names) {
  Strings parts;
  for (const std::string& name : names) {
    const auto changed = std::filesystem::last_write_time(folder / name);
    parts.push_back(fmt::format("{} {} {}", name, std::filesystem::file_size(folder / name),
                                changed.time_since_epoch().count()));
  }
  return digest(parts);
}

ModelFiles fetch_model(const Model& model, const SetupContext& setup, PythonPool& pythons) {
  const bool is_remote = model.origin == ModelOrigin::hub;
  ModelFiles files =
      is_remote ? HubRepository(model, setup, pythons).fetch() : find_locally(model, setup);
  if (!is_remote && model.revision && !has_revision(files, *model.revision)) {
    throw InputError("{} has changed since the run began; start a new run", model.name);
  }
  files.source->check({model, files, setup, pythons});
  return files;
}

FetchedConfigs fetch_configs(const Model& model, const SetupContext& setup, PythonPool& pythons) {
  if (model.origin != ModelOrigin::hub) return {fetch_model(model, setup, pythons)};
  const HubRepository repository(model, setup, pythons);
  return {repository.fetch_configs(), repository.uncached_bytes()};
}

Strings model_files_in(const Path& folder) {
  Strings names = files_in(folder);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (!entry.is_directory(ignored)) continue;
    for (const std::string& name : files_in(entry.path()))
      names.push_back(entry.path().filename() / name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace mlrace
