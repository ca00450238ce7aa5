#pragma once

#include <optional>
#include <string>

#include "analysis/advice.hpp"
#include "domain/result.hpp"

namespace mlrace {

/// Whether the ratio has an interval that is narrow enough to say anything.
bool has_telling_interval(const Estimate& ratio);
/// "1.45x (1.30-1.60)", or only "1.45x".
std::string format_ratio(const Estimate& ratio);

/// Those that the verdict's sentence names first, and so those to mark in a table or a chart.
Strings front_runners(const CaseResult& outcome);

/// What a case's rounds showed, as one sentence.
std::string verdict_sentence(const CaseResult& outcome, const Rules& rules);
/// The same for a part of the step.
std::string verdict_sentence(const PartVerdict& verdict);

/// Which contender to take, what that may cost and what it gains. Empty without a contest, and for
/// a stored case that has no choice.
std::optional<std::string> advice_sentence(const CaseResult& outcome, const Rules& rules);
/// The advice if there is any, and otherwise the verdict.
std::string headline(const CaseResult& outcome, const Rules& rules);
/// The verdict, and then any advice.
std::string verdict_with_advice(const CaseResult& outcome, const Rules& rules);

std::string advice_sentence(const OverallChoice& choice);

/// What the whole run found, if it has results.
std::optional<std::string> answer_sentence(const Run& run);

/// A bound as a percentage, rounded up so that it stays one.
std::string format_bound(double fraction);

}  // namespace mlrace
