#include "provision/fetch.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "domain/json.hpp"
#include "provision/model_files.hpp"
#include "provision/pipeline.hpp"
#include "provision/reshape.hpp"

namespace mlrace {
namespace {

Strings needed_parts(const Model& model, const Strings& names) {
  Strings needed{std::string(kPipelineFile)};
  for (const std::string& part : pipeline_parts(names, model.name)) {
    needed.push_back(Path(part) / kConfigFile);
    if (model.weights == Weights::random) continue;
    const Strings weights = part_weight_files(names, part);
    if (weights.empty()) {
      throw InputError("{} has no weights for its {}; add them, or pass --weights random",
                       model.name, part);
    }
    needed.insert(needed.end(), weights.begin(), weights.end());
  }
  return needed;
}

// The files that the run needs out of `names`, the config first.
Strings needed_files(const Model& model, const Strings& names, const Plan& plan) {
  if (contains(names, kPipelineFile)) return needed_parts(model, names);
  if (!contains(names, kConfigFile)) {
    throw InputError("{} has no {}; give a transformers or diffusers model", model.name,
                     kConfigFile);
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
  const bool is_tuning = std::ranges::any_of(
      plan.contenders, [](const Contender& contender) { return contender.precision.has_value(); });
  for (const std::string& name : names) {
    if ((is_tokenizer_file(name) && (has_script || is_tuning || !plan.texts.empty())) ||
        (name.ends_with(".py") && plan.trust_remote_code)) {
      needed.push_back(name);
    }
  }
  return needed;
}

Path hub_client(const Model& model, const SetupContext& setup, PythonPool& pythons) {
  try {
    return pythons.for_job(setup.catalogue.needs_of("hub"));
  } catch (const Failure& failure) {
    throw InputError("cannot fetch {}: {}", model.name, failure.what());
  }
}

// A model on the Hub, at one commit.
class Repository {
 public:
  Repository(const Model& model, const SetupContext& setup, PythonPool& pythons)
      : model_(model),
        setup_(setup),
        pythons_(pythons),
        python_(hub_client(model, setup, pythons)) {
    setup.progress.stage("Looking up " + model.name);
    listing_ = pythons.ask(
        python_, {{"op", "hub_files"}, {"repo", model.location}, {"revision", model.revision}});
    Strings names;
    for (const auto& file : listing_.at("files").items()) names.push_back(file.key());
    if (listing_.value("offline", false) && model.weights == Weights::pretrained &&
        !contains(names, kPipelineFile) && weight_files(names).empty()) {
      throw InputError(
          "the Hub is out of reach, and the weights of {} are not cached; check the network, or "
          "pass --weights random",
          model.name);
    }
    needed_ = needed_files(model, names, setup.plan);
  }

  ModelFiles fetch() {
    if (const Bytes size = uncached(); size > 0) {
      setup_.progress.stage(
          fmt::format("Fetching {} ({} to download)", model_.name, format_bytes(size)));
    }
    return download(needed_);
  }

  ModelConfigOnly outline() {
    Strings configs = needed_;
    std::erase_if(configs, [](const std::string& name) {
      return Path(name).filename() != kConfigFile && name != kPipelineFile;
    });
    return {download(configs).config, uncached()};
  }

 private:
  [[nodiscard]] Bytes uncached() const {
    const auto cached = listing_.value("cached", Strings());
    Bytes total = 0;
    for (const std::string& name : needed_) {
      const Json& size = listing_.at("files").at(name);
      if (size.is_number() && !contains(cached, name)) total += size.get<Bytes>();
    }
    return total;
  }

  ModelFiles download(const Strings& files) {
    const std::string commit = listing_.at("commit");
    const Json reply = pythons_.ask(
        python_,
        {{"op", "hub_download"}, {"repo", model_.location}, {"commit", commit}, {"files", files}});
    const Path folder = reply.at("folder").get<std::string>();
    return {folder / files.front(), folder, commit};
  }

  const Model& model_;
  const SetupContext& setup_;
  PythonPool& pythons_;
  Path python_;
  Json listing_;
  Strings needed_;
};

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

// Weights may lie beside a graph, in files of its name.
ModelFiles find_graph(const Path& graph) {
  const bool is_folder = std::filesystem::is_directory(graph);
  const Path folder = is_folder ? graph : graph.parent_path();
  Strings names = files_in(folder);
  std::erase_if(names, [&](const std::string& name) {
    const Path extension = Path(name).extension();
    const bool holds_weights = extension == ".bin" || extension.string().ends_with("data");
    return !is_folder && name != graph.filename() &&
           !(holds_weights && name.starts_with(graph.stem().string()));
  });
  return {graph, std::nullopt, digest_files(folder, names)};
}

ModelFiles find_locally(const Model& model, const SetupContext& setup) {
  if (model.source == ModelSource::graph) return find_graph(model.location);
  if (model.source == ModelSource::folder) {
    const Path folder = model.location;
    const Strings files = needed_files(model, pipeline_files_in(folder), setup.plan);
    return {folder / files.front(), folder, digest_files(folder, files)};
  }
  const Path config = model.source == ModelSource::preset
                          ? setup.paths.data / "presets" / (model.location + ".json")
                          : Path(model.location);
  return {config, std::nullopt, digest({read_text_file(config)})};
}

void check(const ModelFiles& files, const Model& model, const Plan& plan) {
  Json config = read_config(files.config);
  reshape(config, model);
  const Strings names = files.folder ? pipeline_files_in(*files.folder) : Strings{};
  if (files.folder && model.weights == Weights::pretrained) {
    check_weights(*files.folder, needed_files(model, names, plan));
  }
  if (!plan.texts.empty() && std::ranges::none_of(names, is_tokenizer_file)) {
    throw InputError("{} has no tokenizer to read --inputs with; drop it, or give a model with one",
                     model.name);
  }
}

}  // namespace

ModelFiles fetch_model(const Model& model, const SetupContext& setup, PythonPool& pythons) {
  const bool is_remote = model.source == ModelSource::hub;
  ModelFiles files =
      is_remote ? Repository(model, setup, pythons).fetch() : find_locally(model, setup);
  if (!is_remote && model.revision && model.revision != files.revision) {
    throw InputError("{} has changed since the run began; start a new run", model.name);
  }
  if (model.source != ModelSource::graph) check(files, model, setup.plan);
  return files;
}

ModelConfigOnly outline_model(const Model& model, const SetupContext& setup, PythonPool& pythons) {
  if (model.source == ModelSource::hub) return Repository(model, setup, pythons).outline();
  return {fetch_model(model, setup, pythons).config};
}

}  // namespace mlrace
