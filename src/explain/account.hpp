#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/run.hpp"
#include "explain/part_map.hpp"

namespace mlrace {

/// One contender's turn: a call as it was raced, and the same under the profiler.
struct ProfiledTurn {
  Call plain;
  CallProfile whole;
  std::optional<CallProfile> first_token;
};

/// All the turns of one contender. There is at least one.
struct ProfiledContender {
  std::string name;
  double raced_ms = 0;
  std::vector<ProfiledTurn> turns;

  /// That of the middle length.
  [[nodiscard]] const CallProfile& typical() const;
};

/// What the profiles of a case are read by.
struct StepOutline {
  std::vector<ModuleWork> whole;
  std::vector<ModuleWork> first_token;  ///< Empty unless the step generates.
  Strings phases;
  std::size_t batches = 1;  ///< In a step. The figures are those of one.
  std::optional<Ceiling> ceiling;
};

/// Operators that ran at the same time share it equally, so that their times add up to the call's.
void share_overlaps(CallProfile& profile);

/// Fills in the parts, the kinds, and how well they account for each contender's time.
void account_for_time(Explanation& explanation, std::span<const ProfiledContender> contenders,
                      const StepOutline& outline, const PartMap& map);

}  // namespace mlrace
