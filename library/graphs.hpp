#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/decoder.hpp"
#include "formats/manifest.hpp"
#include "mlrace/worker.hpp"

namespace mlrace::bundle {

using Ports = std::vector<Manifest::Input>;

/// A bundle's graphs. The model is run by the very class that ran it in the race. Loading throws
/// Error if this release has no such runtime.
struct Graphs {
  Path folder;
  Manifest manifest;

  [[nodiscard]] const Manifest::Graph& model() const {
    return manifest.graphs.at(Manifest::kModel);
  }

  /// A runtime that compiles for each shape does so for `shapes` at once.
  [[nodiscard]] std::unique_ptr<worker::Runtime> load_model(
      const std::vector<Shapes>& shapes) const;
  [[nodiscard]] std::unique_ptr<worker::Decoder> load_decoder() const;
  /// The processor's encoder or decoder.
  [[nodiscard]] std::unique_ptr<worker::Runtime> load_processor(const std::string& name) const;
  /// Whether the model's runtime can compile it for a further shape.
  [[nodiscard]] bool compiles_on_demand() const;
};

}  // namespace mlrace::bundle
