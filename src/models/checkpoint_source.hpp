#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "domain/checkpoint.hpp"
#include "domain/model.hpp"
#include "models/footprint.hpp"
#include "models/model_source.hpp"
#include "support/json.hpp"

namespace mlrace {

struct Convert {
  Path output;
  std::optional<std::string> stem;
  std::optional<Path> resize_for;
  MLRACE_REQUEST("convert", output, stem, resize_for)
};

/// A source whose models are a JSON config with weights beside it, which PyTorch can load. Such a
/// model can be seeded, cut down and overridden; a subclass says only how its files differ.
class CheckpointSource : public ModelSource {
 public:
  using ModelSource::ModelSource;

  [[nodiscard]] std::string model_type(const Path& main) const final;
  void check(const ModelJob& job) const final;
  [[nodiscard]] std::optional<ModelOutline> outline(const ModelJob& job) const final;
  [[nodiscard]] Signature signature(const ModelJob& job) const final;
  [[nodiscard]] Checkpoint prepare(const ModelJob& job) const final;

  /// The config in `main`, as the model's --layers, --image-size and --override change it.
  [[nodiscard]] Json config_for(const Model& model, const Path& main) const;

  /// The config as published. It must have a "model_type".
  [[nodiscard]] virtual Json read_config(const Path& main) const;
  /// Keeps the first `layers` layers. False if the config counts none.
  virtual bool keep_layers(Json& config, int layers, const Model& model) const;
  virtual void set_image_size(Json& config, int size) const;
  /// Empty unless the config gives the model's sizes.
  [[nodiscard]] virtual std::optional<ModelSize> size(const Json& config, const Case& spec) const;
  /// What it takes to read, seed and check a model of this type.
  [[nodiscard]] virtual PythonNeeds needs(const std::string& type,
                                          const Catalogue& catalogue) const;
  /// Whether the workers can load the published folder, if nothing in the model is to change.
  [[nodiscard]] virtual bool loads_in_place(const ModelFiles& files) const;
  /// Links or converts the published weights into `folder`, which has the config already.
  virtual void place_weights(const ModelJob& job, const Json& config, const Path& folder) const;

  /// Sends a set-up request about the model in `model_dir`, and shows `activity` meanwhile.
  template <typename Reply = Json>
  // NOLINTNEXTLINE(modernize-use-nodiscard): some requests only write files.
  Reply ask(const ModelJob& job, std::string_view activity, const Path& model_dir,
            const auto& request) const {
    const Path python =
        job.pythons.for_job(needs(model_type(job.files.main), job.setup.catalogue), job.model.name);
    job.setup.progress.stage(fmt::format("{} {}", activity, job.model.name));
    return job.pythons.ask<Reply>(python, model_dir, request);
  }
};

}  // namespace mlrace
