#pragma once

#include <optional>
#include <string>

#include "models/model_source.hpp"
#include "protocol/contender_client.hpp"

namespace mlrace {

/// Writes the contenders on one model as Python files. All that it is given must outlive it.
class RecipeText {
 public:
  RecipeText(const Model& model, const ModelFiles& files, const Checkpoint& checkpoint,
             const SetupContext& setup)
      : model_(model), files_(files), checkpoint_(checkpoint), setup_(setup), pythons_(setup) {}

  /// The worker's step in the case as it runs it. Any other file that the recipe needs goes into
  /// `folder`. Throws Failure and InputError.
  std::string of(const WorkerSpec& worker, Case spec, const std::optional<Path>& folder);

 private:
  const Model& model_;
  const ModelFiles& files_;
  const Checkpoint& checkpoint_;
  const SetupContext& setup_;
  PythonPool pythons_;
};

}  // namespace mlrace
