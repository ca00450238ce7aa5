#pragma once

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "domain/failure.hpp"
#include "machine/topology.hpp"
#include "race/process_runner.hpp"
#include "race/race.hpp"
#include "run/provisioner.hpp"

namespace mlrace {

/// Races cases one after another on real workers, which it keeps from shape to shape.
class CaseRunner {
 public:
  CaseRunner(const SetupContext& setup, const Topology& topology);

  /// The outcome has a result for each contender that is not `left_out`, in the plan's order,
  /// unless it was interrupted.
  CaseResult run(const Case& spec, const PreparedModel& prepared, const Strings& left_out,
                 const Clock& clock, Listener& listener);

 private:
  [[nodiscard]] std::optional<Failure> why_skipped(std::size_t contender, const Case& spec,
                                                   const PreparedModel& prepared) const;
  void note_checked(const Case& spec, const CaseResult& outcome);
  void add_scaling(CaseResult& outcome, const Race& race, const PreparedModel& prepared,
                   const CaseResources& resources, const Clock& clock) const;
  void keep_workers_if_they_suit(const Case& spec);

  const SetupContext& setup_;
  const Topology& topology_;
  WorkerPool pool_;
  Case previous_;
  /// Each model, task and contender that has agreed in fp32.
  std::set<std::tuple<std::optional<std::string>, Task, std::string>> checked_;
};

/// The positions of the cases in the order to race them: within a model and precision, from small
/// to large, so that what a reused worker keeps from one case is no more than the next one needs.
std::vector<std::size_t> racing_order(const std::vector<Case>& cases);

}  // namespace mlrace
