#pragma once

#include "tune/packager.hpp"
#include "tune/stages.hpp"

namespace mlrace {

/// Finds the best of some candidates and of their variants, in races that each follow on the last.
class Search {
 public:
  /// It adds its races to `tuning`, and at last the winner.
  Search(Stages::Setting setting, const Packager& packager, Tuning& tuning)
      : stages_(setting, tuning), packager_(packager), tuning_(tuning) {}

  /// `starts` have each runtime's default before its others. Empty if none runs and agrees.
  std::optional<Candidate> run(const Candidates& starts);

 private:
  struct StageLimits;

  [[nodiscard]] const Plan& plan() const { return stages_.plan(); }

  [[nodiscard]] Seconds whole_budget() const;
  [[nodiscard]] Candidates without_faulty_runtimes(Candidates ranked,
                                                   const Candidates& starts) const;

  Candidates race(const StageLimits& limits, const Candidates& entrants);
  Candidates within_limit(Candidates ranked);
  Candidates refine(const Candidates& ranked);
  std::optional<Candidate> confirm(const Candidates& ladder);

  Stages stages_;
  const Packager& packager_;
  Tuning& tuning_;
};

}  // namespace mlrace
