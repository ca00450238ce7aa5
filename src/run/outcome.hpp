#pragma once

#include <optional>
#include <string>

#include "domain/run.hpp"

namespace mlrace {

/// What a run found, and why it ended early if it did. Either way, all of it is worth printing.
struct RunOutcome {
  Run run;
  bool interrupted = false;
  std::optional<std::string> error;
  bool detached = false;  ///< Its jobs go on.
};

}  // namespace mlrace
