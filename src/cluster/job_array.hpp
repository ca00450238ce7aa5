#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace mlrace {

/// Of a job that has not ended.
enum class JobState { waiting, running };

/// A run's jobs in Slurm. They are known by their name, which unlike an id cannot be lost between
/// submitting and storing it. Everything throws Error.
class JobArray {
 public:
  /// Throws InputError if Slurm's commands are not here.
  JobArray(std::string name, Progress& progress);

  /// Each job runs `command` on a node of its own. Throws InputError if Slurm refuses the options.
  void submit(const std::vector<std::size_t>& jobs, const Strings& command, const Strings& options,
              const Path& log_folder) const;
  /// Has Slurm check the options for this many jobs, and submits nothing.
  void validate(std::size_t jobs, const Strings& options) const;
  /// The jobs that have not ended, by their index.
  [[nodiscard]] std::map<std::size_t, JobState> queue() const;
  /// Once the queue is empty, the jobs of which no attempt succeeded. Slurm forgets a job some
  /// minutes after its end.
  [[nodiscard]] std::set<std::size_t> known_to_have_failed() const;
  void cancel() const;

  static Path log_of(const Path& log_folder, const std::string& job);
  /// Within a job, its index and its node.
  static std::size_t own_index();
  static std::string own_node();

 private:
  /// Each job's index, and Slurm's name for its state.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::string>> list(const Strings& options) const;
  [[nodiscard]] Strings sbatch_command(const Strings& options) const;
  [[nodiscard]] Strings own_jobs(const char* program) const;

  std::string name_;
  Progress& progress_;
};

}  // namespace mlrace
