#pragma once

#include <span>
#include <string>
#include <vector>

#include "race/earlier_race.hpp"
#include "stats/stopping_rule.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

/// What the rounds so far say of each part of a step. It spans all the groups of a race.
class PartStandings {
 public:
  struct Turn {
    std::string contender;
    std::span<const Call> timed;
  };

  /// It begins with the rounds of `earlier`, unless that is null.
  PartStandings(const std::vector<StepPart>& parts, Strings contenders, double tie,
                const EarlierRace* earlier);

  /// `launch` counts from 1 after those of the earlier race.
  void add_round(int launch, std::span<const Turn> turns);

  /// Whether the contender is one of several who may yet be fastest in some part.
  [[nodiscard]] bool needs(const std::string& contender) const;

  /// Among those whose result is ok, for each part that was timed for all of them.
  [[nodiscard]] std::vector<PartVerdict> verdicts(const std::vector<Result>& results) const;

 private:
  struct Round {
    int launch = 0;
    std::vector<stats::Turn> turns;
  };
  struct Contest {
    StepPart part;
    std::vector<Round> rounds;
    std::vector<bool> has_entered;
    stats::StoppingRule rule;
  };

  [[nodiscard]] std::size_t place_of(const std::string& contender) const;
  [[nodiscard]] PartVerdict verdict_of(const Contest& contest, const Strings& ranked) const;

  Strings contenders_;
  double tie_;
  std::vector<Contest> contests_;
  int earlier_launches_ = 0;
};

}  // namespace mlrace
