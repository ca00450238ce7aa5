#include "models/own_model.hpp"

#include <memory>

#include <re2/re2.h>

#include "models/description.hpp"
#include "models/weight_files.hpp"
#include "models/with_pins.hpp"
#include "provision/scratch.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

struct Snapshot {
  MLRACE_REQUEST("snapshot")
};

struct MakeInputs {
  Task task;
  int batch = 1;
  int seq = 1;
  Path output;
  MLRACE_REQUEST("make_inputs", task, batch, seq, output)
};

constexpr std::string_view kKerasModel = "keras_model";  // As the catalogue's model types have it.

std::string extension_of(const Path& path) { return lowercase(path.extension().string()); }

bool uses_keras(const Path& file) {
  static const RE2 imports(R"((?m)^\s*(import|from)\s.*\bkeras)");
  return extension_of(file) == ".keras" || RE2::PartialMatch(read_text_file(file), imports);
}

// A process of its own, which lasts as long as the race that asks it for each case's inputs.
auto input_writer_for(const Path& python, const Path& folder, const SetupContext& setup) {
  return [python, folder, pythons = std::make_shared<PythonPool>(setup)](const Case& spec,
                                                                         const Path& file) {
    pythons->ask(python, folder,
                 MakeInputs{spec.task, spec.batch, spec.seq.value_or(kDefaultSeq), file});
  };
}

// The code runs each time, since it may read its weights from any file. What is made of the model
// is cached by those weights.
Checkpoint take_snapshot(const ModelJob& job, const PythonNeeds& needs) {
  const auto& [model, files, setup, pythons] = job;
  const Path python = pythons.for_job(needs, model.name);
  setup.progress.stage("Building " + model.name);
  const Scratch scratch(setup.paths.scratch);
  write_file(scratch.folder() / kConfigFile, dump_json({{"model_type", "own_model"},
                                                        {"file", files.main},
                                                        {"uses_keras", uses_keras(files.main)},
                                                        {"seed", setup.plan.seed}}));
  const Json snapshot = pythons.ask(python, scratch.folder(), Snapshot{});
  const auto description = pythons.ask<Description>(
      python, scratch.folder(),
      Describe{.with_head =
                   setup.ships || largest_part(setup.plan, model.name) == ModelPart::whole});

  Checkpoint checkpoint{.name = model.name,
                        .identity = digest({files.main, files.revision, snapshot.at("digest"),
                                            std::to_string(setup.plan.seed)}),
                        .signature = signature_in(description),
                        .reference_needs = needs};
  checkpoint.folder = setup.cache.obtain(
      {CacheKind::models,
       model.name,
       {checkpoint.identity, MLRACE_VERSION, Description::kRevision}},
      [&](const Path& folder) { std::filesystem::copy(scratch.folder(), folder); });
  Signature& signature = checkpoint.signature;
  signature.model_type = description.config.at("architecture");
  signature.recipe.write_own = input_writer_for(python, checkpoint.folder, setup);
  return checkpoint;
}

class OwnModelSource final : public ModelSource {
 public:
  OwnModelSource() : ModelSource({.name = "own"}) {}

  [[nodiscard]] bool claims_path(const Path& path) const override {
    std::error_code ignored;
    return is_regular_file(path, ignored) && contains(Strings{".py", ".keras"}, extension_of(path));
  }

  // Keras's own stacks take the place of those that have only transformers' models.
  [[nodiscard]] std::optional<bool> races_by_default(const Stack& stack,
                                                     const Model& model) const override {
    const bool is_keras = uses_keras(model.location);
    if (!stack.coverage.model_types.empty())
      return is_keras && contains(stack.coverage.model_types, kKerasModel);
    if (is_keras && !stack.native) return false;
    return std::nullopt;
  }

  // A model's code may lie in several files.
  [[nodiscard]] Strings files_at(const Path& path) const override {
    Strings names = files_in(path.parent_path());
    std::erase_if(names, [&](const std::string& name) {
      return name != path.filename() && (!name.ends_with(".py") || extension_of(path) != ".py");
    });
    return names;
  }

  void check(const ModelJob& job) const override {
    const Model& model = job.model;
    if (model.layers || model.image_size || !model.overrides.empty()) {
      throw InputError("{} has no config to change; change the model itself", model.name);
    }
    if (!job.setup.plan.texts.empty()) {
      throw InputError("{} makes its own inputs; drop --inputs, or give arrays with --data",
                       model.name);
    }
  }

  [[nodiscard]] Signature signature(const ModelJob& job) const override {
    return prepare(job).signature;
  }

  [[nodiscard]] Checkpoint prepare(const ModelJob& job) const override {
    const PythonNeeds needs = job.setup.catalogue.needs_of("torch");
    return with_first_pins_that_work(
        job, needs, [&](const Strings& /*pins*/) { return take_snapshot(job, needs); });
  }
};

}  // namespace

const ModelSource& own_model_source() {
  static const OwnModelSource source;
  return source;
}

}  // namespace mlrace
