#include "models/hub.hpp"

#include "models/model_source.hpp"
#include "models/table.hpp"
#include "models/weight_files.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {
namespace {

struct ListFiles {
  std::string repo;
  std::optional<std::string> revision;
  MLRACE_REQUEST("hub_files", repo, revision)
};

struct Listing {
  std::string commit;
  std::map<std::string, std::optional<Bytes>> files;
  Strings cached;
  bool offline = false;
  MLRACE_FIELDS(commit, files, cached, offline)
};

struct Download {
  std::string repo;
  std::string commit;
  Strings files;
  MLRACE_REQUEST("hub_download", repo, commit, files)
};

Path hub_client(const Model& model, const SetupContext& setup, PythonPool& pythons) {
  try {
    return pythons.for_job(setup.catalogue.needs_of("hub"));
  } catch (const Failure& failure) {
    throw InputError("cannot fetch {}: {}", model.name, failure.what());
  }
}

}  // namespace

HubRepository::HubRepository(const Model& model, const SetupContext& setup, PythonPool& pythons)
    : model_(model),
      progress_(setup.progress),
      pythons_(pythons),
      python_(hub_client(model, setup, pythons)) {
  progress_.stage("Looking up " + model.name);
  const auto listing = pythons.ask<Listing>(python_, ListFiles{model.location, model.revision});
  commit_ = listing.commit;
  for (const auto& [name, size] : listing.files) {
    names_.push_back(name);
    if (size && !contains(listing.cached, name)) uncached_sizes_[name] = *size;
  }

  const ModelSource& source = source_for_files(names_);
  if (listing.offline && model.weights == Weights::pretrained && !source.has_weights(names_)) {
    throw InputError(
        "the Hub is out of reach, and the weights of {} are not cached; check the network, or "
        "pass --weights random",
        model.name);
  }
  needed_ = source.needed_files(model, names_, setup);
}

ModelFiles HubRepository::fetch() const {
  if (const Bytes size = uncached_bytes(); size > 0) {
    progress_.stage(fmt::format("Fetching {} ({} to download)", model_.name, format_bytes(size)));
  }
  return download(needed_);
}

ModelFiles HubRepository::fetch_configs() const {
  Strings configs = needed_;
  std::erase_if(configs, [&](const std::string& name) {
    return name != needed_.front() && Path(name).filename() != kConfigFile;
  });
  return download(configs);
}

Bytes HubRepository::uncached_bytes() const {
  Bytes total = 0;
  for (const std::string& name : needed_) {
    if (uncached_sizes_.contains(name)) total += uncached_sizes_.at(name);
  }
  return total;
}

ModelFiles HubRepository::download(const Strings& names) const {
  const Path folder = pythons_.ask(python_, Download{model_.location, commit_, names}).at("folder");
  const Path main = folder / names.front();
  return {&source_for_config(main, names_), main, folder, commit_, names};
}

}  // namespace mlrace
