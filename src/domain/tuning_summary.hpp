#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/result.hpp"
#include "support/fields.hpp"

namespace mlrace {

/// One step from a framework's defaults to its recipe.
struct Rung {
  std::string name;    ///< Of the contender, with all the steps so far.
  std::string change;  ///< What this step adds.
  Estimate gain;       ///< Over the step before, in the race where the two met.
  Figure latency_ms;
  Figure start_s;     ///< From its launch to its first answer.
  Figure pays_after;  ///< The calls that make up for what it adds to that.

  MLRACE_FIELDS(name, change, gain, latency_ms, start_s, pays_after)
};

/// A candidate that was not shipped.
struct Rejection {
  std::string name;
  std::string reason;

  MLRACE_FIELDS(name, reason)
};

/// What a tune handed over. The cases of its run are its stages.
struct TuningSummary {
  std::optional<std::string> shipped;  ///< The candidate's name.
  std::string sentence;                ///< Its speed and its gain, or why there is none.
  Strings findings;                    ///< Its quality, its checks, and where it lies.
  Strings calls;                       ///< Lines to copy, which use it.
  Strings caveats;
  std::vector<Rung> ladder;
  std::vector<Rejection> rejected;

  MLRACE_FIELDS(shipped, sentence, findings, calls, caveats, ladder, rejected)
};

}  // namespace mlrace
