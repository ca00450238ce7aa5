#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "race/earlier_race.hpp"
#include "race/fp32_checks.hpp"
#include "race/interfaces.hpp"
#include "race/output_checker.hpp"
#include "race/round_state.hpp"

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

/// What the workers of one case share.
struct RaceState : RoundState {
  const Case& spec;
  OutputChecker& checker;
  Fp32Checks& fp32_checks;
  Seconds foreign_cpu{};  ///< What other programs took of the cores during the calls.
  Bytes gpu_memory = std::numeric_limits<Bytes>::max();  ///< What is free for the workers.
  const EarlierRace* earlier = nullptr;
  Grader* grader = nullptr;
  Runner* reference = nullptr;  ///< Where that is no contender.
  std::size_t batches = 1;
};

}  // namespace mlrace
