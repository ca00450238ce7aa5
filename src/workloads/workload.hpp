#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "machine/topology.hpp"
#include "tasks/inputs.hpp"
#include "workloads/data_files.hpp"
#include "workloads/worker_case.hpp"

namespace mlrace {

/// What a workload may use to get one model ready.
struct Preparation {
  std::optional<Checkpoint>& checkpoint;  ///< Empty for the user's own code or server.
  const std::optional<DataFiles>& data;
  const SetupContext& setup;
  PythonPool& pythons;
};

/// A contender that is set up for a case.
struct ReadyContender {
  const Contender& contender;
  const WorkerSpec& worker;
};

/// The race of one case.
struct CaseRace {
  CaseContext context;
  const Rules& rules;
  std::vector<ReadyContender> entrants;
  const std::vector<Result>& absent;  ///< The results of those who do not race.
  const EarlierRace* earlier = nullptr;
  const Topology& topology;
  const Clock& clock;
  Listener& listener;
};

/// What one task does with one model: what it prepares, and how its cases are run and graded. It
/// keeps what its races have found out for later ones. The defaults suit a step on made-up tensors.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  // These three need no preparation.

  /// The case as it applies to this model.
  [[nodiscard]] virtual Case fit_case(Case spec, const Signature& model) const {
    return fit_to_inputs(std::move(spec), model.recipe);
  }
  /// Throws Failure if the stack cannot take the task's inputs.
  virtual void fit_worker(WorkerSpec& /*worker*/, const Stack& /*stack*/,
                          const Checkpoint& /*checkpoint*/, const Plan& /*plan*/) const {}
  /// Whether a step is a call of a worker, which can also be run in fp32, and be profiled.
  [[nodiscard]] virtual bool runs_on_workers() const { return true; }

  /// It runs before any contender is set up, so that a fault in the data costs no install or
  /// export. Throws InputError.
  virtual void prepare(const Preparation& /*model*/) {}
  /// Whether the model's recipe gives a step all its inputs. They can then be written ahead for a
  /// later shape, and for the model's first layers alone.
  [[nodiscard]] virtual bool follows_recipe() const { return true; }
  /// Changes the case for which the model's reference is set up.
  virtual void fit_reference(Case& /*spec*/) const {}

  /// `on_workers` races the case as `start_case` describes it.
  virtual CaseResult race(const CaseRace& /*race*/, const std::function<CaseResult()>& on_workers) {
    return on_workers();
  }
  virtual std::unique_ptr<WorkerCase> start_case(const CaseContext& context,
                                                 CaseResources& resources) {
    return std::make_unique<WorkerCase>(context, resources);
  }
};

// NOLINTBEGIN(cppcoreguidelines-macro-usage, readability-redundant-declaration)
#define MLRACE_TASK(name, workload) std::shared_ptr<Workload> workload();
#include "workloads/tasks.def"
#undef MLRACE_TASK
// NOLINTEND(cppcoreguidelines-macro-usage, readability-redundant-declaration)

/// A new one for the task.
std::shared_ptr<Workload> make_workload(const Task& task);

}  // namespace mlrace
