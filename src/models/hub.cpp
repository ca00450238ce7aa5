#include "models/hub.hpp"

#include "models/model_source.hpp"
#include "models/table.hpp"
#include "models/weight_files.hpp"
#include "provision/python_pool.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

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
  const Json listing = pythons.ask(
      python_, {{"op", "hub_files"}, {"repo", model.location}, {"revision", model.revision}});
  commit_ = listing.at("commit");
  for (const auto& [name, size] : listing.at("files").items()) {
    names_.push_back(name);
    if (size.is_number()) uncached_sizes_[name] = size;
  }
  for (const std::string& name : listing.value("cached", Strings())) uncached_sizes_.erase(name);

  const ModelSource& source = source_for_files(names_);
  const bool is_offline = listing.value("offline", false);
  if (is_offline && model.weights == Weights::pretrained && !source.has_weights(names_)) {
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
  const Json reply = pythons_.ask(
      python_,
      {{"op", "hub_download"}, {"repo", model_.location}, {"commit", commit_}, {"files", names}});
  const Path folder = reply.at("folder").get<std::string>();
  const Path main = folder / names.front();
  return {&source_for_config(main, names_), main, folder, commit_, names};
}

}  // namespace mlrace
