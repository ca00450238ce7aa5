#pragma once

#include <vector>

#include "explain/account.hpp"
#include "explain/launches.hpp"

namespace mlrace {

/// What the profilers saw of one case.
struct CaseProfiles {
  std::vector<ProfiledContender> contenders;
  StepOutline outline;
  StringMap not_profiled;  ///< With the reasons.
  double padding_share = 0;
};

/// Launches each contender that was timed anew, and has them take turns under their profilers.
/// Throws Failure if the case's inputs cannot be made.
CaseProfiles profile_case(const RacedCase& raced);

}  // namespace mlrace
