#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "race/interfaces.hpp"
#include "store/store.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// Follows a run's races: it stores each sample as it arrives, and keeps the user informed.
class Recorder final : public Listener {
 public:
  /// `positions` are those of the cases that are about to be raced.
  Recorder(Run& run, std::span<const std::size_t> positions, Store& store, Progress& progress,
           const Clock& clock);

  /// Forgets an unfinished attempt at the case. A finished one is kept, to be added to.
  void begin_case(std::size_t position);
  /// Adds the outcome to the run, and then to the store.
  void end_case(const CaseResult& outcome);

  void launching(const std::string& contender, int launch) override;
  void checking(const std::string& activity) override;
  void compiling(const std::string& contender) override;
  void warming_up(const std::string& contender) override;
  void sampled(const std::string& contender, std::span<const Sample> samples) override;
  void round_ended(const RoundReport& report) override;

 private:
  [[nodiscard]] std::string title_of(const Case& spec) const;
  void show(const std::string& state, std::optional<Seconds> budget_left = std::nullopt);

  Run& run_;
  Store& store_;
  Progress& progress_;
  const Clock& clock_;
  std::size_t finished_;
  Strings shared_;
  std::size_t position_ = 0;
  Seconds case_began_{};
  Seconds raced_time_{};
  int raced_cases_ = 0;
};

}  // namespace mlrace
