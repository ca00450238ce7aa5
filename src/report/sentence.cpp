#include "report/sentence.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/doubts.hpp"

namespace mlrace {
namespace {

// The nearest rival that was shown slower, as the end of a sentence.
std::string runner_up(const CaseResult& outcome) {
  const Result* next = nullptr;
  for (const Result& result : outcome.results) {
    if (!result.ratio.value || contains(outcome.verdict.fastest, result.name)) continue;
    if (next == nullptr || result.ratio.value < next->ratio.value) next = &result;
  }
  if (next == nullptr) return ".";
  return fmt::format("; {}, the next, takes {:.2f}x as long.", next->name,
                     next->ratio.value.value_or(0));
}

std::string nothing_measured(const std::vector<Result>& results) {
  const auto same_reason = [&](const Result& result) { return result.reason == results[0].reason; };
  if (results.empty() || !std::ranges::all_of(results, same_reason)) return "Nothing was measured.";
  return fmt::format("Nothing was measured: {}.", results[0].reason.value_or(""));
}

std::string qualifier(const CaseResult& outcome) {
  const Strings doubts = doubts_about(outcome);
  return doubts.empty() ? "" : fmt::format(" ({})", join(doubts, ", "));
}

}  // namespace

std::string verdict_sentence(const CaseResult& outcome, const Rules& rules) {
  const std::string fastest = enumerate(outcome.verdict.fastest);
  switch (outcome.verdict.kind) {
    case VerdictKind::none:
      break;
    case VerdictKind::single:
      return fmt::format("Only {} was measured, so there is nothing to compare.", fastest);
    case VerdictKind::winner:
      return fmt::format("{} is fastest{}{}", fastest, qualifier(outcome), runner_up(outcome));
    case VerdictKind::tie:
      return fmt::format("{} tie, within {:g}% of each other{}{}", fastest, rules.tie * 100,
                         qualifier(outcome), runner_up(outcome));
    case VerdictKind::unresolved:
      return fmt::format("No winner: {} could not be told apart in the time given{}{}", fastest,
                         qualifier(outcome), runner_up(outcome));
  }
  return nothing_measured(outcome.results);
}

}  // namespace mlrace
