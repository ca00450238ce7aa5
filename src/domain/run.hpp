#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/plan.hpp"
#include "domain/result.hpp"
#include "domain/tuning_summary.hpp"
#include "support/fields.hpp"

namespace mlrace {

/// A GPU, as a run records it.
struct Gpu {
  std::string name;
  Bytes memory_mib = 0;
  std::string compute_capability;
  std::string driver;
  int cuda = 0;  ///< The newest major version of CUDA that the driver runs.

  bool operator==(const Gpu&) const = default;

  MLRACE_FIELDS(name, memory_mib, compute_capability, driver, cuda)
};

/// The most that a device can do, as measured.
struct Ceiling {
  Device device;
  std::string hardware;   ///< Its name, so that no other's ceiling is taken for its own.
  int cores = 0;          ///< 0 for a GPU.
  double flop_per_s = 0;  ///< In fp32.
  double bytes_per_s = 0;
  Bytes cache_bytes = 0;
  /// By the type that is multiplied, such as bf16, where the device has units for it.
  std::map<std::string, double> reduced_flop_per_s;

  MLRACE_FIELDS(device, hardware, cores, flop_per_s, bytes_per_s, cache_bytes, reduced_flop_per_s)
};

/// The machine, as a run records it.
struct Machine {
  std::string host;
  std::string os;
  std::string architecture;
  std::string cpu;
  int cores = 0;  ///< Physical cores that this process may use.
  int logical_cpus = 0;
  Bytes memory_mib = 0;
  std::vector<Gpu> gpus;  ///< By the N of "cuda:N". They are looked for only if one is needed.

  bool operator==(const Machine&) const = default;

  MLRACE_FIELDS(host, os, architecture, cpu, cores, logical_cpus, memory_mib, gpus)
};

/// Where a run came from that this store's mlrace did not measure.
struct Import {
  std::string file;  ///< Its name, without the folder.
  std::string
      format;  ///< "mlrace", "transformers-2019", "transformers-2020" or "optimum-benchmark".
  bool complete = true;  ///< False if the file says that the run was cut short.

  [[nodiscard]] bool is_foreign() const { return format != "mlrace"; }

  MLRACE_FIELDS(file, format, complete)
};

/// One case's calls in the order made, by contender.
using CaseSamples = std::map<std::string, std::vector<Sample>>;

/// One invocation, and all that it has found so far.
struct Run {
  std::string id;
  std::string started;  ///< UTC, in ISO 8601.
  std::string mlrace_version;
  std::string command;
  Machine machine;
  Plan plan;
  std::map<std::size_t, CaseResult> cases;  ///< By position in the plan.
  std::optional<Import> imported;
  std::optional<TuningSummary> tuning;
  std::map<std::size_t, CaseSamples> samples;  ///< By position. Empty unless they were asked for.
  std::size_t damaged_cases = 0;  ///< Those that the store could not read. They count as not run.

  [[nodiscard]] bool has_finished(std::size_t position) const {
    const auto found = cases.find(position);
    return found != cases.end() && found->second.complete;
  }

  [[nodiscard]] std::size_t finished_cases() const {
    std::size_t finished = 0;
    for (const auto& [position, outcome] : cases) finished += outcome.complete ? 1 : 0;
    return finished;
  }

  [[nodiscard]] bool is_complete() const {
    return finished_cases() == plan.cases.size() && (!imported || imported->complete);
  }
};

/// A run as a line in a list.
struct RunSummary {
  std::string id;
  std::string started;
  std::string command;
  int planned_cases = 0;
  int finished_cases = 0;
  std::optional<Import> imported;
};

}  // namespace mlrace
