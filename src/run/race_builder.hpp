#pragma once

#include <deque>
#include <optional>
#include <string>

#include "race/process_runner.hpp"
#include "race/race.hpp"
#include "run/kept_reference.hpp"
#include "run/provisioner.hpp"

namespace mlrace {

/// The runners of one case, its reference, and the race that they enter.
class RaceBuilder {
 public:
  RaceBuilder(Race race, const Plan& plan, const PreparedModel& prepared,
              const CaseResources& resources, const Comparator& comparator);

  /// For a reference that cannot be held in fp32. Call either before any contender enters.
  void forgo_reference(const std::string& reason);
  void stream_reference() { is_streamed_ = true; }
  [[nodiscard]] bool is_streamed() const { return is_streamed_; }

  /// A contender's workers in fp32. Either may be null.
  struct InFp32 {
    const WorkerSpec* whole = nullptr;
    const WorkerSpec* shortened = nullptr;
    bool needs_check = false;
  };
  void enter(const Contender& contender, const WorkerSpec& worker, const InFp32& in_fp32,
             const std::optional<std::string>& approximation);

  /// Adds the reference, once all contenders have entered and the inputs are written.
  const Race& build();

 private:
  void add_unoptimized(const WorkerSpec& worker);
  Runner* runner(const std::string& name, const WorkerSpec& worker, const Precision& precision,
                 Api api);

  [[nodiscard]] Case case_in(const Precision& precision, Api api) const;
  [[nodiscard]] bool scales_limit_of(const Precision& precision) const;
  Reference reference_for(const PreparedModel& model, const std::string& name, bool is_streamed);

  Race race_;
  const PreparedModel& prepared_;
  bool has_seeded_weights_ = false;
  const CaseResources& resources_;
  std::deque<ProcessRunner> runners_;
  std::deque<KeptReference> references_;
  const WorkerSpec* reference_ = nullptr;
  const WorkerSpec* shortened_reference_ = nullptr;
  bool reference_entered_ = false;
  bool is_streamed_ = false;
};

}  // namespace mlrace
