#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "domain/failure.hpp"
#include "protocol/contender_client.hpp"
#include "run/reference_store.hpp"
#include "workloads/workload.hpp"

namespace mlrace {

/// A worker that is ready to launch, or the reason why there is none.
using WorkerOrFailure = std::variant<WorkerSpec, Failure>;

using Workloads = std::map<Task, std::shared_ptr<Workload>>;

/// All that the races on one model need.
struct PreparedModel {
  std::optional<Checkpoint> checkpoint;
  /// By the kind of case, one for each of the plan's contenders. Each kind is there in fp32 too.
  std::map<std::string, std::vector<WorkerOrFailure>> workers;
  std::optional<WorkerOrFailure> reference;  ///< PyTorch eager, where there is a checkpoint.
  std::map<std::string, Work> work;  ///< Of a forward step, by the description of its shape.
  Workloads workloads;               ///< One for each task of its cases.
  Grading grading;
  /// The model's first layers, with workers in fp32 alone, for the stacks that are checked on them.
  std::shared_ptr<const PreparedModel> shortened;
  std::shared_ptr<ReferenceStore> references;  ///< There if `reference` is a worker.

  /// The key of `workers`. Cases of one kind share a worker's environment and graph, whatever their
  /// shape.
  [[nodiscard]] std::string kind_of(const Case& spec) const;
  [[nodiscard]] Workload& workload(const Case& spec) const { return *workloads.at(spec.task); }
  [[nodiscard]] const WorkerOrFailure& worker(const Case& spec, std::size_t contender) const {
    return workers.at(kind_of(spec)).at(contender);
  }
};

}  // namespace mlrace
