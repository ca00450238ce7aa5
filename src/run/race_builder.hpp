#pragma once

#include <deque>
#include <optional>
#include <string>

#include "race/process_runner.hpp"
#include "race/race.hpp"
#include "run/provisioner.hpp"

namespace mlrace {

/// The runners of one case, its reference, and the race that they enter.
class RaceBuilder {
 public:
  RaceBuilder(Race race, const Plan& plan, const PreparedModel& prepared,
              const CaseResources& resources);

  /// For a reference that is known not to run. Call it before any contender enters.
  void forgo_reference(const std::string& reason);
  /// In place of the task's own comparator.
  void compare_by(const Comparator& comparator) { race_.reference.comparator = &comparator; }
  /// `in_fp32` is the contender's worker for a check in fp32 beforehand, or null for none.
  void enter(const Contender& contender, const WorkerSpec& worker, const WorkerSpec* in_fp32,
             const std::optional<std::string>& approximation);
  /// Adds the reference, once all contenders have entered and the inputs are written.
  const Race& build();

 private:
  void add_unoptimized(const WorkerSpec& worker);
  Runner* runner(const std::string& name, const WorkerSpec& worker, const Precision& precision,
                 Api api);

  Race race_;
  const CaseResources& resources_;
  std::deque<ProcessRunner> runners_;
  const WorkerSpec* reference_ = nullptr;
  bool has_model_reference_ = false;
  bool reference_entered_ = false;
};

}  // namespace mlrace
