#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "formats/tensor_file.hpp"
#include "support/text.hpp"

namespace mlrace {

constexpr std::string_view kManifestFile = "bundle.json";

/// What it takes to run a bundle; docs/bundles.md has the format. Paths are within the bundle.
struct Manifest {
  struct Input {
    std::string name;
    std::string dtype;
    Shape shape;
  };

  std::string stack;
  std::string runtime;
  std::string graph;
  std::string precision;
  int threads = 1;
  StringMap options;
  std::vector<Input> inputs;
  std::optional<std::string> tokenizer;
  std::string architecture;  ///< Of the processor that the runtime is built for.
  double latency_ms = 0;
  std::optional<std::string> pipeline;  ///< The file that makes it a whole model, and format 2.
  Strings needs;       ///< The instruction sets without which it computes otherwise, or not at all.
  Strings timed_with;  ///< Those of the CPU that it was tuned on.
  /// The file that makes it a language model which generates, and format 3.
  std::optional<std::string> generation;
};

/// Writes the manifest into `folder`, with a checksum of each file there. `about` is for people.
/// Throws Error.
void seal_bundle(const Path& folder, const Manifest& manifest, const nlohmann::ordered_json& about);

/// Throws Error, naming the damage, unless every file is as it was sealed.
Manifest open_bundle(const Path& folder);

}  // namespace mlrace
