#pragma once

#include "machine/topology.hpp"
#include "race/worker_pool.hpp"
#include "run/context.hpp"
#include "run/provisioner.hpp"
#include "tune/tune_progress.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// A contender that is ready to race.
struct Candidate {
  Contender contender;
  WorkerSpec worker;
  /// The name of the candidate whose graph it runs, which may be its own.
  std::string start;
};

using Candidates = std::vector<Candidate>;

/// A large batch holds the data's mix of lengths by itself, and a search has many to time.
std::size_t most_batches_for(const Case& spec);

/// Sets up the candidates of a search and races them, and adds each race to a Tuning.
class Stages {
 public:
  /// What the races are about, and where they run. All of it must outlive the search.
  struct Setting {
    const SetupContext& setup;
    const PreparedModel& prepared;
    const Topology& topology;
    const std::string& command;
    const Context& context;
    TuneProgress& progress;  ///< The context's own.
  };

  Stages(Setting setting, Tuning& tuning) : setting_(setting), tuning_(tuning) {}

  [[nodiscard]] const Setting& setting() const { return setting_; }
  [[nodiscard]] const Plan& plan() const { return setting_.setup.plan; }
  [[nodiscard]] WorkerPool& workers() { return workers_; }

  /// Those that cannot be set up are left out, and listed as excluded.
  Candidates set_up(const std::vector<Contender>& contenders, const std::string& start);
  /// Returns those that were timed and checked, the fastest first. One that passes the user's limit
  /// on quality is still timed, to tell whether mending it is worth while.
  Candidates race(std::string_view title, const Rules& rules, const Grading& grading,
                  const Candidates& entrants);
  [[nodiscard]] const Result& latest_result(const Candidate& candidate) const;

 private:
  [[nodiscard]] PreparedModel prepared_for(const Candidates& entrants) const;

  Setting setting_;
  Tuning& tuning_;
  WorkerPool workers_{setting_.setup.launcher, setting_.setup.host_memory, plan().timeout,
                      setting_.setup.progress};
};

}  // namespace mlrace
