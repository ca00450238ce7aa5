#include "analysis/advice.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "domain/catalogue.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

const Result* usual_contender(const CaseResult& outcome, const Rules& rules) {
  const auto& results = outcome.results;
  auto found = std::ranges::find(results, rules.gate.baseline, &Result::name);
  if (found == results.end())
    found = std::ranges::find(results, Catalogue::kReference, &Result::stack);
  if (found == results.end()) found = results.begin();
  return found == results.end() ? nullptr : &*found;
}

}  // namespace

std::optional<Gain> gain_of_choice(const CaseResult& outcome, const Rules& rules) {
  const Result* usual = usual_contender(outcome, rules);
  if (usual == nullptr || !usual->ratio.value) return std::nullopt;
  // The choice is not the leader where that is unchecked.
  const auto chosen = std::ranges::find(
      outcome.results, outcome.verdict.choice.value_or(Choice()).name, &Result::name);
  const bool is_other = outcome.verdict.has_passed_over_leader() && chosen != outcome.results.end();
  const Estimate own = is_other ? chosen->ratio : Estimate{1, 1, 1};
  if (usual->ratio.low.value_or(*usual->ratio.value) <= own.high.value_or(HUGE_VAL))
    return std::nullopt;
  return Gain{usual->name, *usual->ratio.value / own.value.value_or(1)};
}

Figure comparable_ms(const Result& result, const CaseResult& outcome) {
  const Strings& fastest = outcome.verdict.fastest;
  if (fastest.empty() || !result.ratio.value) return std::nullopt;
  const auto leader = std::ranges::find(outcome.results, fastest.front(), &Result::name);
  const Figure median = leader == outcome.results.end() ? Figure() : leader->latency_ms.median;
  if (!median) return std::nullopt;
  return *median * *result.ratio.value;
}

bool medians_mislead(const CaseResult& outcome) {
  if (outcome.schedule == Schedule::sequential || outcome.spec.load.is_set()) return false;
  return std::ranges::any_of(outcome.results, [&](const Result& result) {
    const Figure comparable = comparable_ms(result, outcome);
    const double ratio = result.ratio.value.value_or(1);
    return comparable && ratio > 1 &&
           result.latency_ms.median.value_or(HUGE_VAL) < *comparable / ratio;
  });
}

std::optional<OverallChoice> overall_choice(const Run& run) {
  std::map<std::string, std::vector<double>> log_ratios;
  Strings choices;
  const Result* usual = nullptr;
  for (const auto& [position, outcome] : run.cases) {
    if (!outcome.verdict.is_contested() || !outcome.verdict.choice) continue;
    choices.push_back(outcome.verdict.choice->name);
    usual = usual_contender(outcome, run.plan.rules);
    const auto found = std::ranges::find(outcome.results, choices.back(), &Result::name);
    if (found == outcome.results.end()) continue;  // As in a damaged file.
    const Result& chosen = *found;
    for (const Result& result : outcome.results) {
      if (!result.ratio.value || (chosen.is_checked() && !result.is_checked())) continue;
      log_ratios[result.name].push_back(
          std::log(*result.ratio.value / chosen.ratio.value.value_or(1)));
    }
  }
  std::erase_if(log_ratios,
                [&](const auto& entry) { return entry.second.size() != choices.size(); });
  if (log_ratios.empty() || usual == nullptr) return std::nullopt;
  const auto& [name, own] = *std::ranges::min_element(
      log_ratios, {}, [](const auto& entry) { return stats::mean(entry.second); });
  OverallChoice overall{name, choices.size(),
                        static_cast<std::size_t>(std::ranges::count(choices, name)),
                        std::exp(std::ranges::max(own))};
  if (usual->name != name && log_ratios.contains(usual->name)) {
    overall.gain = {usual->name,
                    std::exp(stats::mean(log_ratios.at(usual->name)) - stats::mean(own))};
  }
  return overall;
}

}  // namespace mlrace
