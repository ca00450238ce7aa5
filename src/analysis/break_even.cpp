#include "analysis/break_even.hpp"

#include <algorithm>
#include <cmath>

#include "domain/catalogue.hpp"

namespace mlrace {
namespace {

using Results = std::vector<const Result*>;

// What a start costs beyond one ordinary call. A worker that served an earlier shape has no load.
double cold_ms(const Result& result, bool with_load) {
  return (with_load ? result.cold.load_ms.value_or(0) : 0) +
         std::max(0.0,
                  result.cold.first_call_ms.value_or(0) - result.latency_ms.median.value_or(0));
}

const Result* rival_of(const Result& contender, const Results& timed, bool with_load) {
  const std::string framework = contender.stack.substr(0, contender.stack.find('-'));
  for (const std::string& stack :
       {framework + "-eager", framework, std::string(Catalogue::kReference)}) {
    const auto found = std::ranges::find(timed, stack, &Result::stack);
    const bool is_own = stack == Catalogue::kScript || stack == Catalogue::kProgram;
    if (found != timed.end() && *found != &contender && !is_own) return *found;
  }
  return std::ranges::min(timed, {},
                          [&](const Result* result) { return cold_ms(*result, with_load); });
}

}  // namespace

std::vector<BreakEven> break_evens_in(const CaseResult& outcome) {
  constexpr double kMostCalls = 1e15;
  Results timed;
  for (const Result& result : outcome.results) {
    if (result.status == Status::ok && result.cold.first_call_ms && result.latency_ms.median) {
      timed.push_back(&result);
    }
  }
  const bool with_load = std::ranges::all_of(
      timed, [](const Result* result) { return result->cold.load_ms.has_value(); });
  std::vector<BreakEven> break_evens;
  for (const Result* contender : timed) {
    if (contender->stack == Catalogue::kReference || contender->stack.ends_with("-eager")) continue;
    const Result* rival = rival_of(*contender, timed, with_load);
    BreakEven break_even{
        contender, rival, cold_ms(*contender, with_load) - cold_ms(*rival, with_load),
        rival->latency_ms.median.value_or(0) - contender->latency_ms.median.value_or(0)};
    if (break_even.extra_ms <= 0) continue;
    if (break_even.saving_ms > 0) {
      break_even.calls =
          std::llround(std::min(std::ceil(break_even.extra_ms / break_even.saving_ms), kMostCalls));
    }
    break_even.is_saving_shown =
        contender->ratio.high.value_or(HUGE_VAL) < rival->ratio.low.value_or(0);
    break_evens.push_back(break_even);
  }
  return break_evens;
}

}  // namespace mlrace
