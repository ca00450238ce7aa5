#pragma once

#include "machine/topology.hpp"
#include "race/worker_pool.hpp"
#include "run/context.hpp"
#include "run/provisioner.hpp"
#include "tune/packager.hpp"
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

/// Finds the best of some candidates and of their variants, in races that each follow on the last.
class Search {
 public:
  /// What the races are about, and where they run. All of it must outlive the search.
  struct Setting {
    const SetupContext& setup;
    const PreparedModel& prepared;
    const Packager& packager;
    const Topology& topology;
    const std::string& command;
    const Context& context;
  };

  /// It adds its races to `tuning`, and at last the winner.
  Search(Setting setting, Tuning& tuning) : setting_(setting), tuning_(tuning) {}

  /// `starts` have each runtime's default before its others. Empty if none runs and agrees.
  std::optional<Candidate> run(const Candidates& starts);

 private:
  struct StageLimits;

  [[nodiscard]] const Plan& plan() const { return setting_.setup.plan; }
  [[nodiscard]] const Result& latest_result(const Candidate& candidate) const;

  [[nodiscard]] Seconds budget_for(const StageLimits& limits, const Candidates& entrants) const;
  [[nodiscard]] PreparedModel prepared_for(const Candidates& entrants) const;
  [[nodiscard]] Candidates without_faulty_runtimes(Candidates ranked,
                                                   const Candidates& starts) const;

  Candidates set_up(const std::vector<Contender>& contenders, const std::string& start);
  Candidates race(const StageLimits& limits, const Candidates& entrants);
  Candidates within_limit(Candidates ranked);
  Candidates refine(const Candidates& ranked);
  std::optional<Candidate> confirm(const Candidates& ladder);

  Setting setting_;
  Tuning& tuning_;
  WorkerPool workers_{setting_.setup.launcher, setting_.setup.host_memory, plan().timeout,
                      setting_.setup.progress};
};

}  // namespace mlrace
