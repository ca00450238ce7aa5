#pragma once

#include "domain/result.hpp"
#include "race/ranking.hpp"

namespace mlrace {

/// Gives the results their ratios, and the case its schedule, its verdict and its choice. A result
/// that is ok but was never timed is removed.
void add_verdict(CaseResult& outcome, const Ranking& ranking);

/// If the choice is unchecked and another contender is not, the fastest of those takes its place.
void choose_among_checked(CaseResult& outcome);

}  // namespace mlrace
