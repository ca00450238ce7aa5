#pragma once

#include <cstddef>
#include <vector>

#include "domain/run.hpp"
#include "support/files.hpp"

namespace mlrace {

/// What a run's jobs are to do.
struct JobPlan {
  Run run;                                       ///< Without results.
  std::vector<std::vector<std::size_t>> shares;  ///< For each job, the positions of its cases.
  Strings sbatch_options;
};

/// All that passes between a run and its jobs. Each file is written whole by one writer, which a
/// network file system is safe for, as it is not for SQLite. Everything throws Error.
class JobFolder {
 public:
  explicit JobFolder(Path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const Path& path() const { return folder_; }
  [[nodiscard]] bool has_plan() const;
  void write_plan(const JobPlan& job_plan) const;
  [[nodiscard]] JobPlan read_plan() const;

  [[nodiscard]] bool has_result(std::size_t position) const;
  /// A result is a run of one case, with its samples and its node's machine.
  void write_result(std::size_t position, const Run& result) const;
  [[nodiscard]] Run read_result(std::size_t position) const;
  void discard_result(std::size_t position) const;

  void remove() const;

 private:
  [[nodiscard]] Path plan_file() const { return folder_ / "order.json"; }
  [[nodiscard]] Path result_file(std::size_t position) const;

  Path folder_;
};

}  // namespace mlrace
