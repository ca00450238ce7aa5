#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "formats/tensor_file.hpp"
#include "support/fields.hpp"
#include "support/text.hpp"

namespace mlrace {

constexpr std::string_view kManifestFile = "bundle.json";

/// What it takes to run a bundle; docs/bundles.md has the format. Paths are within the bundle.
struct Manifest {
  static constexpr int kFormat = 4;
  static constexpr std::size_t kBatchTokensAThread = 256;  ///< In place of `batch_tokens`.
  // The names of graphs.
  static constexpr const char* kModel = "model";
  static constexpr const char* kEncoder = "encoder";
  static constexpr const char* kDecoder = "decoder";

  struct Input {
    std::string name;
    std::string dtype;
    Shape shape;
    MLRACE_FIELDS(name, dtype, shape)
  };

  struct Graph {
    std::string file;
    std::string runtime;
    std::optional<std::string> extension;  ///< A library of further operators.
    std::vector<Input> inputs;
    Strings outputs;  ///< Those of a model that has several lie side by side in its one.
    MLRACE_FIELDS(file, runtime, extension, inputs, outputs)
  };

  // How the model's graph is run.
  std::string stack;
  std::string device = "cpu";
  std::string precision;
  int threads = 1;
  StringMap options;

  std::map<std::string, Graph> graphs;
  StringMap processors;  ///< The file of each one's rules, by its kind.
  std::optional<std::string> tokenizer;
  std::string architecture;  ///< Of the processor that the runtime is built for.
  Strings needs;       ///< The instruction sets without which it computes otherwise, or not at all.
  Strings timed_with;  ///< Those of the CPU that it was tuned on.
  /// The packages whose libraries it loads and does not hold, with their versions.
  StringMap requires_installed;
  double latency_ms = 0;
  std::size_t batch_tokens = 0;  ///< That its server gathers for a batch, if that was tuned.

  MLRACE_FIELDS(stack, device, precision, threads, options, graphs, processors, tokenizer,
                architecture, needs, timed_with, requires_installed, latency_ms, batch_tokens)
};

// These two throw Error.

/// Writes the manifest into `folder`, with a checksum of each file there.
void seal_bundle(const Path& folder, const Manifest& manifest);
/// Adds to it what is only for people.
void describe_bundle(const Path& folder, const nlohmann::ordered_json& about);

/// Throws Error, naming the damage, unless every file is as it was sealed.
Manifest open_bundle(const Path& folder);

}  // namespace mlrace
