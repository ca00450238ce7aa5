#pragma once

#include <optional>

#include "models/checkpoint_source.hpp"

namespace mlrace {

/// A Hugging Face transformers model: config.json, with safetensors or PyTorch weights.
class TransformersSource : public CheckpointSource {
 public:
  using CheckpointSource::CheckpointSource;

  [[nodiscard]] bool claims_files(const Strings& names) const override;
  [[nodiscard]] Strings needed_files(const Model& model, const Strings& names,
                                     const SetupContext& setup) const override;
  [[nodiscard]] bool has_weights(const Strings& names) const override;
  [[nodiscard]] std::optional<ModelSize> size(const Json& config, const Case& spec) const override;
};

const CheckpointSource& transformers_source();

}  // namespace mlrace
