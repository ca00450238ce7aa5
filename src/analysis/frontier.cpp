#include "analysis/frontier.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "analysis/advice.hpp"
#include "domain/figures.hpp"

namespace mlrace {
namespace {

struct Costs {
  std::array<double, 3> of;  // Time first. What was not measured beats nothing.
  std::string name;

  [[nodiscard]] bool beats(const Costs& other) const {
    return of != other.of && std::ranges::equal(of, other.of, std::less_equal{});
  }
};

}  // namespace

Figure loss_of(const Result& result) {
  if (result.agreement.state == AgreementState::match) return 0.0;
  if (result.quality && result.quality->kl) return result.quality->kl;
  if (result.quality && result.quality->drop) return std::max(*result.quality->drop, 0.0);
  return result.agreement.error;
}

Strings frontier_of(const CaseResult& outcome) {
  std::vector<Costs> ranked;
  for (const Result& result : outcome.results) {
    if (result.status != Status::ok) continue;
    ranked.push_back({{comparable_ms(result, outcome).value_or(HUGE_VAL),
                       peak_memory_figure(outcome.spec).of(result).value_or(HUGE_VAL),
                       loss_of(result).value_or(HUGE_VAL)},
                      result.name});
  }
  std::ranges::stable_sort(ranked, {}, &Costs::of);
  Strings frontier;
  for (const Costs& one : ranked) {
    if (std::ranges::none_of(ranked, [&](const Costs& other) { return other.beats(one); }))
      frontier.push_back(one.name);
  }
  return frontier;
}

}  // namespace mlrace
