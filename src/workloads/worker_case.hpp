#pragma once

#include <optional>
#include <vector>

#include "domain/checkpoint.hpp"
#include "domain/failure.hpp"
#include "provision/python_pool.hpp"
#include "race/process_runner.hpp"
#include "race/race.hpp"

namespace mlrace {

/// What a search or an explanation asks of the grading, in place of what a plain race gets.
struct Grading {
  bool is_wanted = true;
  bool includes_fp32 = true;  ///< On the user's data, where it takes the longest and loses nothing.
  /// How many a search may grade in all. Otherwise, those of the race are all there are.
  std::optional<std::size_t> candidates;
  std::optional<std::size_t> most_batches;  ///< Of the user's data, in a timed step.
  /// Whether training below fp32 must follow the reference's loss far enough to show a drift.
  bool checks_drift = false;
};

/// One case, and what its workload may use for it. All that it refers to must outlive the case.
struct CaseContext {
  const Case& spec;
  const std::optional<Checkpoint>& checkpoint;
  const SetupContext& setup;
  PythonPool& pythons;
  Grading grading;

  /// Among how many the chance of passing a limit by luck is shared.
  [[nodiscard]] std::size_t candidates() const;
};

/// One case as workers run it: its inputs, its grader and its figures. The defaults suit a step on
/// tensors that are made up from the model's recipe.
class WorkerCase {
 public:
  WorkerCase(const CaseContext& context, CaseResources& resources)
      : context_(context), resources_(resources) {}
  WorkerCase(const WorkerCase&) = delete;
  WorkerCase& operator=(const WorkerCase&) = delete;
  virtual ~WorkerCase() = default;

  /// Puts the inputs among the resources, and may try them on `tester`. A Failure that comes back
  /// applies to every contender.
  virtual std::optional<Failure> write_inputs(const WorkerSpec& tester);
  /// The files of a step that passes over several batches, padded alike for all contenders.
  virtual std::vector<Path> batches() { return {}; }

  [[nodiscard]] virtual const Comparator& comparator() const;
  /// Gives the race what it needs to grade the contenders' quality.
  virtual void add_grader(Race& /*race*/) {}

  /// Gives a result that has loaded its model the sizes of what it holds. `spec` is as it ran.
  virtual void add_sizes(Result& result, const WorkerSpec& worker, const Signature& model,
                         const Case& spec) const;
  /// Adds to a finished race what the case was run on.
  virtual void add_details(CaseResult& outcome, const Signature& model);

 protected:
  [[nodiscard]] const CaseContext& context() const { return context_; }
  [[nodiscard]] CaseResources& resources() const { return resources_; }
  /// Names the file of the inputs among the resources, and returns it.
  Path place_inputs();

 private:
  CaseContext context_;
  CaseResources& resources_;
};

/// Gives a result the size of its file, and its bits for each of so many weights.
void add_weight_sizes(Result& result, const WorkerSpec& worker, double parameters);

}  // namespace mlrace
