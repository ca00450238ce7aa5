#include "race/verdict.hpp"

#include <algorithm>
#include <cmath>

namespace mlrace {

namespace {

VerdictKind kind_of(const Ranking& ranking, const std::vector<Result>& results) {
  const auto ranked = std::ranges::count(results, Status::ok, &Result::status);
  if (ranked == 0) return VerdictKind::none;
  if (ranked == 1) return VerdictKind::single;
  if (!ranking.settled) return VerdictKind::unresolved;
  return ranking.fastest.size() == 1 ? VerdictKind::winner : VerdictKind::tie;
}

// The race has shown each loser to be slower, which the interval of its few rounds may leave open.
void exclude_what_was_refuted(CaseResult& outcome) {
  for (Result& result : outcome.results) {
    if (result.ratio.low && result.ratio.value > 1 &&
        !contains(outcome.verdict.fastest, result.name))
      result.ratio.low = std::max(1.0, *result.ratio.low);
  }
}

void advise(CaseResult& outcome, const Ranking& ranking) {
  Verdict& verdict = outcome.verdict;
  if (verdict.fastest.empty()) return;
  Choice& choice = verdict.choice.emplace(Choice{verdict.fastest.front()});
  const bool have_all_met = outcome.complete && verdict.fastest.size() == ranking.fastest.size();
  if (!have_all_met) return;
  if (verdict.fastest.size() == 1) {
    choice.at_most = 0;
  } else if (std::isfinite(ranking.most_behind)) {
    choice.at_most = std::expm1(ranking.most_behind);
  }
  if (verdict.kind == VerdictKind::unresolved && ranking.needs > Seconds(0))
    verdict.needs_s = ranking.needs.count();
}

}  // namespace

void add_verdict(CaseResult& outcome, const Ranking& ranking) {
  outcome.schedule = ranking.schedule;
  outcome.complete = !ranking.interrupted;
  outcome.verdict.fastest = ranking.fastest;
  std::erase_if(outcome.results, [](const Result& result) {
    return result.status == Status::ok && result.steps == 0;
  });
  for (Result& result : outcome.results) {
    if (result.status != Status::ok) continue;
    result.ratio = {};
    result.vs_baseline.reset();
    if (const auto gap = ranking.gaps.find(result.name); gap != ranking.gaps.end()) {
      result.ratio = ratio_of(gap->second);
    } else if (!contains(outcome.verdict.fastest, result.name)) {
      outcome.verdict.fastest.push_back(result.name);  // It never met the leader.
    }
    if (const auto change = ranking.from_baseline.find(result.name);
        change != ranking.from_baseline.end())
      result.vs_baseline = {ratio_of(change->second.gap), change->second.is_slower};
  }
  outcome.verdict.kind = kind_of(ranking, outcome.results);
  if (outcome.verdict.kind == VerdictKind::winner) exclude_what_was_refuted(outcome);
  advise(outcome, ranking);
  choose_among_checked(outcome);
}

void choose_among_checked(CaseResult& outcome) {
  std::optional<Choice>& choice = outcome.verdict.choice;
  std::vector<const Result*> checked;
  for (const Result& result : outcome.results) {
    if (!result.is_checked()) continue;
    if (!choice || result.name == choice->name) return;
    checked.push_back(&result);
  }
  if (checked.empty()) return;
  std::ranges::stable_sort(
      checked, {}, [](const Result* result) { return result->ratio.value.value_or(HUGE_VAL); });
  // They were each paired with the leader, so their gaps are bounded through that.
  double most = 1;
  for (const Result* rival : std::span(checked).subspan(1))
    most = std::max(most, checked[0]->ratio.high.value_or(HUGE_VAL) / rival->ratio.low.value_or(0));
  choice = {checked[0]->name, std::isfinite(most) ? Figure(most - 1) : std::nullopt};
}

}  // namespace mlrace
