#pragma once

#include <optional>
#include <string>

#include "domain/run.hpp"

namespace mlrace {

/// How many times as fast the choice is as what the user would run otherwise.
struct Gain {
  std::string over;
  double factor = 1;
};

/// Over --baseline, or else PyTorch in eager mode, or else the first contender. Empty if the rounds
/// leave it open whether there is any.
std::optional<Gain> gain_of_choice(const CaseResult& outcome, const Rules& rules);

/// The contender's median as it would be over the leader's rounds: the leader's times its ratio.
Figure comparable_ms(const Result& result, const CaseResult& outcome);
/// Whether a contender that ran other rounds than the leader has the lower median, yet is slower.
bool medians_mislead(const CaseResult& outcome);

/// One contender for all the cases of a run.
struct OverallChoice {
  std::string name;
  std::size_t cases = 0;      ///< Those that have a choice.
  std::size_t chosen_in = 0;  ///< Those where it is this one.
  double worst_ratio = 1;     ///< To the choice, in the case that suits it least.
  std::optional<Gain> gain;   ///< As a geometric mean.
};

/// Of those that ran every contested case, the one with the least geometric mean of its ratios.
std::optional<OverallChoice> overall_choice(const Run& run);

}  // namespace mlrace
