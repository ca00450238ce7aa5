#pragma once

#include <array>
#include <optional>
#include <string>

#include "domain/device.hpp"
#include "domain/precision.hpp"
#include "domain/task.hpp"
#include "support/fields.hpp"
#include "support/names.hpp"

namespace mlrace {

constexpr int kDefaultSeq = 128;

/// Which of a library's interfaces is timed: a hand-written step, or Trainer, fit and predict.
enum class Api { low, high };

constexpr auto names_of(Api /*tag*/) {
  using enum Api;
  return std::to_array<EnumName<Api>>({{low, "low"}, {high, "high"}});
}

/// Whether a plan runs as published, or with its cut-down models and grid.
enum class Scale { full, small };
constexpr auto names_of(Scale /*tag*/) {
  using enum Scale;
  return std::to_array<EnumName<Scale>>({{full, "full"}, {small, "small"}});
}

/// What a server is asked for, if that is neither text nor an embedding.
enum class Scoring { rerank, predict };
constexpr auto names_of(Scoring /*tag*/) {
  using enum Scoring;
  return std::to_array<EnumName<Scoring>>({{rerank, "rerank"}, {predict, "predict"}});
}

/// The requests that a server gets. It has one of the three kinds of load.
struct ServerLoad {
  std::optional<double> rate;  ///< Of arrivals, a second.
  std::optional<int> concurrency;
  bool seeks_max_rate = false;
  int shared_prefix = 0;  ///< The tokens that all prompts begin with.
  std::optional<Scoring> scoring;

  [[nodiscard]] bool is_set() const { return rate || concurrency || seeks_max_rate; }
  bool operator==(const ServerLoad&) const = default;
  MLRACE_FIELDS(rate, concurrency, seeks_max_rate, shared_prefix, scoring)
};

/// What is held equal between the contenders.
struct Case {
  std::optional<std::string> model;  ///< The Model's name; empty if the user's code brings its own.
  Task task;
  int batch = 1;
  std::optional<int> seq = 1;  ///< Empty where the model takes no sequence of that length.
  Precision precision;
  Device device;
  int threads = 1;  ///< Of all replicas together. 0 if unknown, or left to a cluster's node.
  int replicas = 1;
  Api api = Api::low;
  std::optional<int> image_size;
  std::optional<int> new_tokens;        ///< For the task "generate".
  std::optional<int> rank;              ///< For the task "lora".
  std::optional<std::string> workload;  ///< Its name in a plan file; only a label.
  Scale scale = Scale::full;
  ServerLoad load;  ///< Of a served case. Without `new_tokens`, it asks for no text.

  [[nodiscard]] std::int64_t tokens() const { return std::int64_t{batch} * seq.value_or(1); }
  [[nodiscard]] bool on_gpu() const { return device.is_gpu(); }
  /// The N of "cuda:N".
  [[nodiscard]] std::size_t gpu_index() const { return device.index.value_or(0); }
  bool operator==(const Case&) const = default;

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(model, task, batch, seq, precision, device, threads, replicas, api,
                       image_size, new_tokens, rank, workload, scale)
    ServerLoad::fields(self.load, field);
  }
};

/// Whether the same workers can serve both cases.
bool differ_only_in_shape(Case one, const Case& other);

/// "seq 128", "image 224", or nothing.
std::string describe_sample(const Case& spec);
/// "batch 1 x seq 128", or for a served case "2 requests/s x seq 128".
std::string describe_shape(const Case& spec);
/// "model", or "model (small scale)".
std::string describe_model(const Case& spec);
/// "model, batch 1 x seq 128", after the workload's name if it has one.
std::string describe(const Case& spec);

}  // namespace mlrace
