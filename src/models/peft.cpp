#include "models/peft.hpp"

#include <algorithm>

#include "models/config.hpp"
#include "models/fetch.hpp"
#include "models/weight_files.hpp"

namespace mlrace {
namespace {

struct MergeAdapter {
  Path adapter;
  Path output;
  MLRACE_REQUEST("merge_adapter", adapter, output)
};

constexpr std::string_view kAdapterConfig = "adapter_config.json";
constexpr std::string_view kAdapterWeights = "adapter_model.safetensors";

bool is_for_raw_input(const std::string& name) {
  return is_tokenizer_file(name) || is_processor_file(name);
}

// It keeps the adapter's name, by which the plan's cases decide which of its files are needed.
Model base_model_of(const ModelJob& job) {
  const Json named = read_json_object(job.files.main).value("base_model_name_or_path", Json());
  if (!named.is_string() || named.get<std::string>().empty()) {
    throw InputError("{} names no base_model_name_or_path; add it", job.files.main.string());
  }
  const std::string base = named;
  for (const Path& folder : {job.files.main.parent_path() / base, user_path(base)}) {
    if (std::error_code ignored; is_directory(folder, ignored))
      return {job.model.name, ModelOrigin::folder, folder};
  }
  if (base.starts_with('/') || base.starts_with('.')) {
    throw InputError("there is no base model at {}; correct base_model_name_or_path in {}", base,
                     job.files.main.string());
  }
  return {job.model.name, ModelOrigin::hub, base};
}

Path merged_folder(const ModelJob& job) {
  const auto& [model, files, setup, pythons] = job;
  const Path adapter = files.main.parent_path();
  const ModelFiles base = fetch_model(base_model_of(job), setup, pythons);
  // An adapter that brings a tokenizer may have added tokens to it.
  const bool has_own = std::ranges::any_of(files.needed, is_tokenizer_file);
  Strings own = files.needed;
  std::erase_if(own, std::not_fn(is_for_raw_input));
  Strings inherited = base.needed;
  std::erase_if(inherited, [&](const std::string& name) {
    return !is_for_raw_input(name) || contains(own, name) || (has_own && is_tokenizer_file(name));
  });

  const auto build = [&](const Path& folder) {
    const Path python = pythons.for_job(setup.catalogue.needs_of("torch"), model.name);
    setup.progress.stage("Merging " + model.name + " into its base model");
    pythons.ask(python, base.main.parent_path(), MergeAdapter{adapter, folder});
    for (const std::string& name : files_in(folder)) {
      std::erase(own, name);
      std::erase(inherited, name);
    }
    link_files(adapter, own, folder);
    link_files(base.main.parent_path(), inherited, folder);
  };
  const Strings identity{files.main,     files.revision,       base.main,     base.revision,
                         join(own, "/"), join(inherited, "/"), MLRACE_VERSION};
  return setup.cache.obtain({CacheKind::models, model.name + ", merged", identity}, build);
}

class PeftSource final : public ModelSource {
 public:
  PeftSource() : ModelSource({.name = "peft"}) {}

  // A folder that holds the whole model beside its adapter is that model.
  [[nodiscard]] bool claims_files(const Strings& names) const override {
    return contains(names, kAdapterConfig) && weight_files(names).empty();
  }

  [[nodiscard]] Strings needed_files(const Model& model, const Strings& names,
                                     const SetupContext& /*setup*/) const override {
    if (!contains(names, kAdapterWeights)) {
      throw InputError("{} has no {}; save the adapter again", model.name, kAdapterWeights);
    }
    Strings needed{std::string(kAdapterConfig), std::string(kAdapterWeights)};
    std::ranges::copy_if(names, std::back_inserter(needed), is_for_raw_input);
    return needed;
  }

  void check(const ModelJob& job) const override {
    static_cast<void>(base_model_of(job));
    check_weights(job.files.main.parent_path(), job.files.needed);
  }

  [[nodiscard]] Signature signature(const ModelJob& job) const override {
    return as_merged(job, &ModelSource::signature);
  }

  [[nodiscard]] Checkpoint prepare(const ModelJob& job) const override {
    return as_merged(job, &ModelSource::prepare);
  }

 private:
  template <typename Made>
  static Made as_merged(const ModelJob& job, Made (ModelSource::*make)(const ModelJob&) const) {
    Model merged = job.model;
    merged.origin = ModelOrigin::folder;
    merged.location = merged_folder(job);
    merged.revision.reset();
    const ModelFiles files = fetch_model(merged, job.setup, job.pythons);
    return (files.source->*make)({merged, files, job.setup, job.pythons});
  }
};

}  // namespace

const ModelSource& peft_source() {
  static const PeftSource source;
  return source;
}

}  // namespace mlrace
