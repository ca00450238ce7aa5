// Outside the guard, since that header ends by including this one.
#include "../worker.hpp"

#ifndef MLRACE_CORE_PLAN_HPP
#define MLRACE_CORE_PLAN_HPP

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "names.hpp"
#include "study.hpp"
#include "text.hpp"
#include "units.hpp"

namespace mlrace {

constexpr int kDefaultSeq = 128;
/// The precision or device of a case that was imported without it.
constexpr std::string_view kUnknown = "unknown";

constexpr auto names_of(Scale /*tag*/) {
  return std::to_array<std::string_view>({"full", "small"});
}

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
  return std::to_array<std::string_view>({"hub", "folder", "config", "preset", "graph"});
}

enum class Weights { pretrained, random };
constexpr auto names_of(Weights /*tag*/) {
  return std::to_array<std::string_view>({"pretrained", "random"});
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
  return std::to_array<std::string_view>({"race", "classic"});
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

#endif  // MLRACE_CORE_PLAN_HPP
