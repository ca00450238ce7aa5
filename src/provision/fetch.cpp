#include "provision/fetch.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "provision/model_files.hpp"

namespace mlrace {
namespace {

// The files that the run needs out of `names`, the config first.
Strings needed_files(const Model& model, const Strings& names, const Plan& plan) {
  if (!contains(names, kConfigFile)) {
    throw InputError("{} has no {}; give a transformers model", model.name, kConfigFile);
  }
  Strings needed{std::string(kConfigFile)};
  if (model.weights == Weights::pretrained) {
    const Strings weights = weight_files(names);
    if (weights.empty()) {
      throw InputError(
          "{} has no {} or pytorch_model.bin; add the weights, or pass --weights random",
          model.name, kWeightsFile);
    }
    needed.insert(needed.end(), weights.begin(), weights.end());
  }
  const bool has_script = std::ranges::any_of(
      plan.contenders, [](const Contender& contender) { return contender.script.has_value(); });
  for (const std::string& name : names) {
    if ((is_tokenizer_file(name) && (has_script || !plan.texts.empty())) ||
        (name.ends_with(".py") && plan.trust_remote_code)) {
      needed.push_back(name);
    }
  }
  return needed;
}

Path hub_client(const Model& model, const Workshop& workshop, Pythons& pythons) {
  try {
    return pythons.for_job(workshop.catalogue.needs_of("hub"));
  } catch (const Failure& failure) {
    throw InputError("cannot fetch {}: {}", model.name, failure.what());
  }
}

Source download(const Model& model, const Workshop& workshop, Pythons& pythons) {
  const Path python = hub_client(model, workshop, pythons);
  workshop.progress.stage("Looking up " + model.name);
  const Json listing = pythons.ask(
      python, {{"op", "hub_files"}, {"repo", model.location}, {"revision", model.revision}});
  const auto sizes = listing.at("files").get<std::map<std::string, std::optional<Bytes>>>();
  const std::string commit = listing.at("commit");
  Strings names;
  for (const auto& file : sizes) names.push_back(file.first);
  if (listing.value("offline", false) && model.weights == Weights::pretrained &&
      weight_files(names).empty()) {
    throw InputError(
        "the Hub is out of reach, and the weights of {} are not cached; check the network, or pass "
        "--weights random",
        model.name);
  }

  const Strings files = needed_files(model, names, workshop.plan);
  Bytes total = 0;
  for (const std::string& name : files) total += sizes.at(name).value_or(0);
  workshop.progress.stage(
      fmt::format("Fetching {} ({}, unless cached)", model.name, format_bytes(total)));
  const Json reply = pythons.ask(
      python,
      {{"op", "hub_download"}, {"repo", model.location}, {"commit", commit}, {"files", files}});
  const Path folder = reply.at("folder").get<std::string>();
  return {folder / kConfigFile, folder, commit};
}

// Sizes and times stand in for the content of files that may hold gigabytes.
std::string digest_files(const Path& folder, const Strings& names) {
  Strings parts;
  for (const std::string& name : names) {
    const auto changed = std::filesystem::last_write_time(folder / name);
    parts.push_back(fmt::format("{} {} {}", name, std::filesystem::file_size(folder / name),
                                changed.time_since_epoch().count()));
  }
  return digest(parts);
}

Source find_locally(const Model& model, const Workshop& workshop) {
  if (model.source == ModelSource::folder) {
    const Path folder = model.location;
    const Strings files = needed_files(model, files_in(folder), workshop.plan);
    return {folder / kConfigFile, folder, digest_files(folder, files)};
  }
  const Path config = model.source == ModelSource::preset
                          ? workshop.paths.data / "presets" / (model.location + ".json")
                          : Path(model.location);
  return {config, std::nullopt, digest({read_text_file(config)})};
}

void check(const Source& source, const Model& model, const Plan& plan) {
  Json config = read_config(source.config);
  if (model.layers) keep_layers(config, *model.layers, model.name);
  const Strings names = source.folder ? files_in(*source.folder) : Strings{};
  if (source.folder && model.weights == Weights::pretrained) {
    check_weights(*source.folder, weight_files(names));
  }
  if (!plan.texts.empty() && std::ranges::none_of(names, is_tokenizer_file)) {
    throw InputError("{} has no tokenizer to read --inputs with; drop it, or give a model with one",
                     model.name);
  }
}

}  // namespace

Source fetch_model(const Model& model, const Workshop& workshop, Pythons& pythons) {
  const bool is_remote = model.source == ModelSource::hub;
  Source source = is_remote ? download(model, workshop, pythons) : find_locally(model, workshop);
  if (!is_remote && model.revision && model.revision != source.revision) {
    throw InputError("{} has changed since the run began; start a new run", model.name);
  }
  check(source, model, workshop.plan);
  return source;
}

}  // namespace mlrace
