#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "race/earlier_race.hpp"
#include "race/fp32_checks.hpp"
#include "race/interfaces.hpp"
#include "race/output_checker.hpp"
#include "race/part_standings.hpp"

namespace mlrace {

/// A contender as it enters a race.
struct RaceEntry {
  std::string name;
  std::string stack;
  Runner* runner = nullptr;
  bool may_be_reference = false;
  Fp32Form in_fp32;
  /// How its library is known to depart from fp32, which earns it the limit of fp16.
  std::optional<std::string> approximation;
  /// Whether it is a stack of the catalogue. What that does as the reference is the model's doing.
  bool is_built_in = false;
  /// What else than the stack may be to blame for a wrong output in fp32.
  std::optional<std::string> suspect;
  std::optional<Precision> precision;  ///< In place of the case's.
  bool is_reference_stack =
      false;  ///< Whether it differs from the reference only in its precision.
};

/// What the contenders of one case share.
struct RaceState {
  const Case& spec;
  const Rules& rules;
  const Clock& clock;
  Listener& listener;
  OutputChecker& checker;
  Fp32Checks& fp32_checks;
  PartStandings& parts;
  std::size_t contenders = 0;

  bool one_turn_a_launch = false;  ///< Set where no two workers fit in memory together.
  int rounds = 0;
  Seconds call_time{};        ///< Time in warm-up calls and turns.
  Seconds foreign_cpu{};      ///< What other programs took of the cores during that time.
  Seconds launch_overhead{};  ///< The part of that time that was a cost of launching.
  Bytes gpu_memory = std::numeric_limits<Bytes>::max();  ///< What is free for the workers.
  std::size_t cases = 1;  ///< In the whole run, whose gate they share.
  const EarlierRace* earlier = nullptr;
  std::function<Seconds()> yardstick;
  Grader* grader = nullptr;
  Runner* reference = nullptr;  ///< Where that is no contender.
  std::size_t batches = 1;

  /// What counts against the budget. Launches, first calls and checks do not.
  [[nodiscard]] Seconds spent() const { return call_time - launch_overhead; }
};

}  // namespace mlrace
