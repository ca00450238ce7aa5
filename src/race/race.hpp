#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "race/contender_run.hpp"

namespace mlrace {

/// All that it takes to race one case.
struct Race {
  Case spec;
  Rules rules;
  std::vector<RaceEntry> entries;
  Reference reference;
  Bytes memory = std::numeric_limits<Bytes>::max();  ///< What the workers may hold between them.
  std::uint64_t seed = 0;
  Bytes gpu_memory = std::numeric_limits<Bytes>::max();
  /// Whether no library of the model's own vouches for the reference, which is the first to run.
  bool lacks_own_reference = false;
  bool is_search = false;  ///< Its contenders are meant to differ in precision and threads.
  std::size_t cases = 1;   ///< In the whole run.
  /// The race to go on from, in which every entry was ranked; or null.
  const EarlierRace* earlier = nullptr;
  /// Times a fixed workload while no contender works. It may be empty.
  std::function<Seconds()> yardstick;
  Grader* grader = nullptr;             ///< Only with the user's data, or for a language model.
  std::size_t batches = 1;              ///< In a step. A latency is that of one.
  Runner* graders_reference = nullptr;  ///< Null if a contender is the reference.
  /// That of the model's first layers, if the whole may not fit in memory in fp32.
  std::optional<Reference> shortened_reference;
};

/// Checks, times and judges one case. After Ctrl-C it returns what is known, marked incomplete, and
/// without the contenders that were not reached.
CaseResult run_race(const Race& race, const Clock& clock, Listener& listener);

}  // namespace mlrace
