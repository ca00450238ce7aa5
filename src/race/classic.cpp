#include "race/classic.hpp"

#include <algorithm>
#include <cmath>

#include "race/stopwatch.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

void time_alone(ContenderRun& contender, RaceState& state) {
  constexpr Seconds kRequestLength{
      0.1};  // Short enough for --timeout, Ctrl-Z and the progress line.
  constexpr double kMostCallsARequest = 1000;
  const Rules& rules = state.rules;
  const Seconds share =
      rules.budget.value_or(Seconds::max()) / static_cast<double>(state.contenders);
  const Seconds start = state.spent();
  const auto calls_left = [&] {
    return rules.repeats - static_cast<int>(contender.timings().turns());
  };

  if (!contender.make_ready()) return;
  // With no warm-up asked for, the very first call is a sample too.
  if (rules.warmup == 0) contender.record(contender.last_call(), std::nullopt);
  while (calls_left() > 0 && contender.make_ready()) {
    const Seconds time_left = share - (state.spent() - start);
    if (time_left <= Seconds(0) && contender.timings().turns() > 0) return;
    const double affordable = std::min(kRequestLength, time_left) / contender.step_time();
    const int count = static_cast<int>(std::clamp(affordable, 1.0, kMostCallsARequest));
    const Stopwatch stopwatch(state.clock);
    const auto made = contender.make_calls(std::min(count, calls_left()));
    if (!made) return;
    const std::size_t discarded = stopwatch.elapsed() ? 0 : 1;
    for (const Call& call : made->calls) contender.record({{call}, discarded}, std::nullopt);
  }
}

std::vector<double> positive_times(const ContenderRun* contender) {
  constexpr double kOneTick = 1e-6;
  std::vector<double> times;
  for (const double time : contender->timings().call_ms())
    times.push_back(std::max(time, kOneTick));
  return times;
}

Ranking compare_means(std::vector<ContenderRun*> contenders, double tie) {
  std::erase_if(contenders, [](ContenderRun* contender) {
    return contender->has_failed() || contender->timings().turns() == 0;
  });
  std::ranges::stable_sort(contenders, {}, [](ContenderRun* contender) {
    return stats::mean(positive_times(contender));
  });
  if (contenders.empty()) return {};

  const std::string& leader = contenders.front()->name();
  const auto best = positive_times(contenders.front());
  Ranking ranking{.fastest = {leader}, .gaps = {{leader, {0, stats::Interval{}}}}};
  for (ContenderRun* contender : std::span(contenders).subspan(1)) {
    const auto times = positive_times(contender);
    const double gap = std::log(stats::mean(times) / stats::mean(best));
    const auto interval = stats::log_mean_ratio_interval(times, best);
    ranking.gaps[contender->name()] = {gap, interval};
    if (interval && interval->low > 0 && gap > std::log1p(tie)) continue;
    ranking.fastest.push_back(contender->name());
    ranking.most_behind = std::max(ranking.most_behind, interval ? -interval->low : HUGE_VAL);
    ranking.settled = ranking.settled && interval && interval->high <= std::log1p(tie);
  }
  return ranking;
}

}  // namespace

Ranking race_classic(const std::vector<ContenderRun*>& contenders, RaceState& state) {
  bool interrupted = false;
  try {
    for (ContenderRun* contender : contenders) {
      time_alone(*contender, state);
      contender->measure_energy();
    }
  } catch (const Interrupted&) {
    interrupted = true;
  }
  Ranking ranking = compare_means(contenders, state.rules.tie);
  ranking.schedule = Schedule::sequential;
  ranking.interrupted = interrupted;
  return ranking;
}

}  // namespace mlrace
