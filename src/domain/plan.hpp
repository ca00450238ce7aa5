#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "domain/study.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

using StringMap = std::map<std::string, std::string>;

constexpr int kDefaultSeq = 128;
/// The precision or device of a case that was imported without it.
constexpr std::string_view kUnknown = "unknown";

enum class Scale { full, small };
constexpr auto names_of(Scale /*tag*/) {
  using enum Scale;
  return std::to_array<EnumName<Scale>>({{full, "full"}, {small, "small"}});
}

/// What is held equal between the contenders.
struct Case {
  std::optional<std::string> model;  ///< The Model's name; empty if the user's code brings its own.
  std::string task = "forward";
  int batch = 1;
  std::optional<int> seq = 1;  ///< Empty where the model takes no sequence of that length.
  std::string precision = "fp32";
  std::string device = "cpu";
  int threads = 1;  ///< Of all replicas together. 0 if unknown, or left to a cluster's node.
  int replicas = 1;
  std::string api = "low";
  std::optional<int> image_size;
  std::optional<int> new_tokens;        ///< For the task "generate".
  std::optional<int> rank;              ///< For the task "lora".
  std::optional<std::string> workload;  ///< Its name in a plan file; only a label.
  Scale scale = Scale::full;

  /// Whether a step changes the weights.
  [[nodiscard]] bool trains() const { return task == "train" || task == "lora"; }
  [[nodiscard]] bool on_gpu() const { return device != "cpu" && device != kUnknown; }
  /// "cpu" or "cuda". A worker sees one card only, so this is all that it is told.
  [[nodiscard]] std::string device_kind() const { return device.substr(0, device.find(':')); }
  /// The N of "cuda:N".
  [[nodiscard]] std::size_t gpu_index() const;
  bool operator==(const Case&) const = default;
};

/// A named stack with its own versions and options.
struct Contender {
  std::string name;
  std::string stack;
  std::optional<std::string> script;  ///< The user's own file or program.
  std::optional<std::string> python;  ///< The user's interpreter, in place of a managed one.
  Strings pins;
  StringMap options;
  /// In place of the case's. Only `tune` races contenders that differ in these.
  std::optional<std::string> precision;
  std::optional<int> threads;
};

enum class ModelSource { hub, folder, config, preset, graph };
constexpr auto names_of(ModelSource /*tag*/) {
  using enum ModelSource;
  return std::to_array<EnumName<ModelSource>>(
      {{hub, "hub"}, {folder, "folder"}, {config, "config"}, {preset, "preset"}, {graph, "graph"}});
}

enum class Weights { pretrained, random };
constexpr auto names_of(Weights /*tag*/) {
  using enum Weights;
  return std::to_array<EnumName<Weights>>({{pretrained, "pretrained"}, {random, "random"}});
}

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

enum class Protocol { race, classic };
constexpr auto names_of(Protocol /*tag*/) {
  using enum Protocol;
  return std::to_array<EnumName<Protocol>>({{race, "race"}, {classic, "classic"}});
}

/// What makes a run, or a comparison of two, a regression. The limits are fractions.
struct Gate {
  std::optional<std::string> baseline;  ///< The contender that the others are held against.
  std::optional<double> slower;
  std::optional<double> larger;
  std::optional<double> drift;  ///< Between two runs, as a standard deviation, if not the usual.

  [[nodiscard]] bool has_limit() const { return slower || larger; }
};

/// How a case is timed and judged.
struct Rules {
  Protocol protocol = Protocol::race;
  double tie = 0.03;
  std::optional<Seconds> budget;  ///< Empty: chosen from the contenders' step times.
  int warmup = 1;                 ///< The least number of warm-up calls, the first one included.
  int repeats = 30;               ///< Timed calls under the classic protocol.
  int max_rounds = 1000;
  int max_launches = 8;
  std::optional<double> max_error;  ///< The user's limit for precisions below fp32.
  /// Until then nobody leaves the race, so that even a wide gap is measured well.
  int min_rounds = 0;
  Gate gate;
};

/// Everything that a run will do, validated, and independent of the working directory.
struct Plan {
  std::vector<Model> models;
  std::vector<Contender> contenders;
  std::vector<Case> cases;
  Rules rules;
  Strings texts;  ///< The user's sample texts; empty for seeded tokens.
  std::uint64_t seed = 0;
  Seconds timeout = std::chrono::minutes(10);
  std::optional<Bytes> memory_limit;
  bool trust_remote_code = false;
  bool default_stacks = false;  ///< mlrace chose the contenders, so one that is absent is no fault.
  Study study;
  bool seeks_largest_batch = false;  ///< Cases are then added as the search goes on.

  [[nodiscard]] bool uses_gpu() const;
  [[nodiscard]] std::vector<Case> cases_of(const std::optional<std::string>& model) const;
};

/// The case as this contender runs it.
Case as_run_by(const Contender& contender, Case spec);

/// Whether the same workers can serve both cases.
bool differ_only_in_shape(Case one, const Case& other);

/// "seq 128", "image 224", or nothing.
std::string describe_sample(const Case& spec);
/// "batch 1 x seq 128".
std::string describe_shape(const Case& spec);
/// "model", or "model (small scale)".
std::string describe_model(const Case& spec);
/// "model, batch 1 x seq 128", after the workload's name if it has one.
std::string describe(const Case& spec);

}  // namespace mlrace
