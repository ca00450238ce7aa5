#pragma once

#include <array>
#include <optional>
#include <string>

#include "support/names.hpp"
#include "support/text.hpp"

namespace mlrace {

/// Where a model is found.
enum class ModelSource { hub, folder, config, preset, graph };
constexpr auto names_of(ModelSource /*tag*/) {
  using enum ModelSource;
  return std::to_array<EnumName<ModelSource>>(
      {{hub, "hub"}, {folder, "folder"}, {config, "config"}, {preset, "preset"}, {graph, "graph"}});
}

/// Whether the weights are the model's own, or seeded.
enum class Weights { pretrained, random };
constexpr auto names_of(Weights /*tag*/) {
  using enum Weights;
  return std::to_array<EnumName<Weights>>({{pretrained, "pretrained"}, {random, "random"}});
}

/// A model as the user asked for it.
struct Model {
  std::string name;  ///< As the user typed it.
  ModelSource source = ModelSource::hub;
  std::string location;                 ///< A Hub id, a preset's name or an absolute path.
  std::optional<std::string> revision;  ///< Once provisioned, a Hub commit or a folder's digest.
  Weights weights = Weights::pretrained;
  std::optional<int> layers;
  std::optional<int> image_size;
  StringMap overrides;  ///< Keys of the config, with a dot before a nested one, and their values.
  Strings feed;  ///< A graph file's inputs, each as NAME or NAME=SHAPE, if the user lists them.
};

}  // namespace mlrace
