#pragma once

#include <map>
#include <span>
#include <string>

#include "race/process_runner.hpp"
#include "run/prepared_model.hpp"

namespace mlrace {

/// Compiles the shapes of later cases side by side, for stacks that keep compiled code on disk.
class Precompiler {
 public:
  /// One contender on one later case.
  struct Job {
    std::string contender;
    Case spec;
    const WorkerSpec* worker = nullptr;
  };

  /// Whether the result shows a compilation that the disk would have spared, and a long one.
  static bool is_worthwhile(const Result& result);

  /// Leaves out those that it has done. A job that fails is left to its race. Throws Interrupted.
  void run(std::vector<Job> jobs, const InputRecipe& recipe, const CaseResources& shared,
           const StartQueue::Limits& limits, Progress& progress);

  /// Gives a result the first call that compiled its code, in place of one that found it.
  void amend(Result& result, const Case& spec) const;

 private:
  void run_together(std::span<const Job> jobs, const InputRecipe& recipe,
                    const CaseResources& shared, StartQueue& starts);

  std::map<std::pair<std::string, std::string>, Figure> first_calls_ms_;  // By contender and case.
};

}  // namespace mlrace
