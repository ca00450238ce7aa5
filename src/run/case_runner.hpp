#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "domain/failure.hpp"
#include "machine/topology.hpp"
#include "race/process_runner.hpp"
#include "race/race.hpp"
#include "run/precompiler.hpp"
#include "run/provisioner.hpp"
#include "run/race_builder.hpp"

namespace mlrace {

/// How one case is to be raced.
struct CaseOrder {
  Case spec;
  Rules rules;
  Strings left_out;                      ///< Contenders that get no result.
  const EarlierRace* earlier = nullptr;  ///< The race to go on from, if any.
};

/// Races cases one after another on real workers, which it keeps from shape to shape.
class CaseRunner {
 public:
  /// `pool` may hold workers that ran the first case under the same names.
  CaseRunner(const SetupContext& setup, const Topology& topology, WorkerPool& pool);

  /// The outcome has a result for each contender that is not left out, in the plan's order, unless
  /// it was interrupted.
  CaseResult run(const CaseOrder& order, const PreparedModel& prepared, const Clock& clock,
                 Listener& listener);

  /// After a case, compiles the `later` ones that differ from it only in shape, if that pays.
  void compile_ahead(const CaseResult& outcome, std::span<const Case> later, const Rules& rules,
                     const PreparedModel& prepared);

 private:
  /// Who races, by place in the plan, and the results of those who do not.
  struct Entries {
    std::vector<std::size_t> entrants;
    std::vector<Result> absent;
  };

  CaseResult run_workers(const CaseRace& order, const Entries& entries,
                         const PreparedModel& prepared);
  [[nodiscard]] Entries entries_of(const CaseOrder& order, const PreparedModel& prepared) const;
  [[nodiscard]] StartQueue::Limits start_limits(const Case& spec, const Rules& rules,
                                                const PreparedModel& prepared) const;
  [[nodiscard]] std::optional<Failure> why_skipped(std::size_t contender, const Case& planned,
                                                   const PreparedModel& prepared) const;
  void fit_reference_to_memory(RaceBuilder& builder, const PreparedModel& prepared,
                               const Case& spec) const;
  void enter(RaceBuilder& builder, std::size_t index, const PreparedModel& prepared,
             const Case& spec) const;
  void add_details(CaseResult& outcome, const PreparedModel& prepared, WorkerCase& work);
  void note_checked(const Case& spec, const CaseResult& outcome);
  void add_scaling(CaseResult& outcome, const Race& race, const PreparedModel& prepared,
                   const CaseResources& resources, const Clock& clock) const;
  void keep_workers_if_they_suit(const Case& spec);

  const SetupContext& setup_;
  const Topology& topology_;
  WorkerPool& pool_;
  std::optional<Case> previous_;
  bool driver_lists_workers_ = false;
  /// Each model, task and contender that has agreed in fp32.
  std::set<std::tuple<std::optional<std::string>, Task, std::string>> checked_;
  Precompiler precompiler_;
  PythonPool pythons_;  ///< For the text of generated answers.
};

/// The positions of the cases in the order to race them: within a model and precision, from small
/// to large, so that what a reused worker keeps from one case is no more than the next one needs.
std::vector<std::size_t> racing_order(const std::vector<Case>& cases);

}  // namespace mlrace
