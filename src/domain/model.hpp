#pragma once

#include <array>
#include <optional>
#include <string>

#include "support/fields.hpp"
#include "support/names.hpp"
#include "support/open_enum.hpp"
#include "support/text.hpp"

namespace mlrace {

/// The places where a model's config can be found.
struct KnownOrigins {
  enum Value { hub, folder, config, preset };
  static constexpr Value kDefault = hub;
};

constexpr auto names_of(KnownOrigins::Value /*tag*/) {
  using enum KnownOrigins::Value;
  return std::to_array<EnumName<KnownOrigins::Value>>(
      {{hub, "hub"}, {folder, "folder"}, {config, "config"}, {preset, "preset"}});
}

/// Where a model is found. For a file that is a model all by itself, this is the name of the model
/// source that reads it, such as "graph".
using ModelOrigin = OpenEnum<KnownOrigins>;

/// Whether the weights are the model's own, or seeded.
enum class Weights { pretrained, random };
constexpr auto names_of(Weights /*tag*/) {
  using enum Weights;
  return std::to_array<EnumName<Weights>>({{pretrained, "pretrained"}, {random, "random"}});
}

/// A model as the user asked for it.
struct Model {
  std::string name;  ///< As the user typed it.
  ModelOrigin origin;
  std::string location;                 ///< A Hub id, a preset's name or an absolute path.
  std::optional<std::string> revision;  ///< Once provisioned, a Hub commit or a folder's digest.
  Weights weights = Weights::pretrained;
  std::optional<int> layers;
  std::optional<int> image_size;
  StringMap overrides;  ///< Keys of the config, with a dot before a nested one, and their values.
  Strings feed;  ///< A graph file's inputs, each as NAME or NAME=SHAPE, if the user lists them.

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(name)
    field("source", self.origin);
    MLRACE_SOME_FIELDS(location, revision, weights, layers, image_size, overrides, feed)
  }
};

}  // namespace mlrace
