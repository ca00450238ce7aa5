#pragma once

#include <string>

#include "domain/failure.hpp"
#include "race/race_state.hpp"

namespace mlrace {

/// Decides whether one contender ran what was asked, and computed the right thing. Each check
/// writes what it found into the result, and throws Failure if that ends the contender's race.
class ContenderJudge {
 public:
  ContenderJudge(RaceEntry entry, RaceState& state);

  /// The result of a contender that has not run yet.
  [[nodiscard]] Result blank_result() const;

  /// Its stack in fp32, before the first launch.
  void check_in_fp32(Result& result) const;
  /// The result's effective settings.
  void check_settings(Result& result) const;
  void check_outputs(const OutputFiles& output_files, Result& result);
  void check_quality(const Result& result) const;
  [[nodiscard]] bool exceeds_max_drop(const Result& result) const;
  [[nodiscard]] bool is_unproven(const Result& result) const;

  /// Whether each call gives the same outputs. Training has state, and the user's own step may
  /// have.
  [[nodiscard]] bool is_stateless() const;
  /// Only a second call shows whether a model that others are judged by draws random numbers.
  [[nodiscard]] bool needs_second_call() const;
  /// Null if its answers are not graded.
  [[nodiscard]] Grader* grader() const;
  [[nodiscard]] bool may_be_reference() const { return entry_.may_be_reference; }

 private:
  [[nodiscard]] bool is_users_export() const { return entry_.precision == Precision::unknown; }
  [[nodiscard]] bool is_judged_by_quality(const Result& result) const;
  [[nodiscard]] Precision judged_as(const Precision& precision) const;
  [[nodiscard]] std::string with_suspect(const std::string& fault) const;
  [[nodiscard]] Failure mismatch(const OutputCheck& check, const Result& result) const;

  RaceEntry entry_;
  RaceState& state_;
  bool is_reference_ = false;
};

}  // namespace mlrace
