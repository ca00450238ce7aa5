#include "race/checked_choice.hpp"

#include <algorithm>
#include <cmath>

namespace mlrace {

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
