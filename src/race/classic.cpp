#include "race/classic.hpp"

#include <algorithm>
#include <cmath>

#include "race/stopwatch.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

void time_alone(Lane& lane, Track& track) {
  constexpr Seconds kRequestLength{
      0.1};  // Short enough for --timeout, Ctrl-Z and the progress line.
  constexpr double kMostCallsARequest = 1000;
  const Rules& rules = track.rules;
  const Seconds share =
      rules.budget.value_or(Seconds::max()) / static_cast<double>(track.contenders);
  const Seconds start = track.spent();
  const auto calls_left = [&] { return rules.repeats - static_cast<int>(lane.tally().turns()); };

  if (!lane.make_ready()) return;
  // With no warm-up asked for, the very first call is a sample too.
  if (rules.warmup == 0) lane.record(lane.last_call(), std::nullopt);
  while (calls_left() > 0 && lane.make_ready()) {
    const Seconds time_left = share - (track.spent() - start);
    if (time_left <= Seconds(0) && lane.tally().turns() > 0) return;
    const double affordable = std::min(kRequestLength, time_left) / lane.step_time();
    const int count = static_cast<int>(std::clamp(affordable, 1.0, kMostCallsARequest));
    const Stopwatch stopwatch(track.clock);
    const auto made = lane.make_calls(std::min(count, calls_left()));
    if (!made) return;
    const std::size_t discarded = stopwatch.elapsed() ? 0 : 1;
    for (const Call& call : made->calls) lane.record({{call}, discarded}, std::nullopt);
  }
}

std::vector<double> positive_times(const Lane* lane) {
  constexpr double kOneTick = 1e-6;
  std::vector<double> times;
  for (const double time : lane->tally().call_ms()) times.push_back(std::max(time, kOneTick));
  return times;
}

Standing compare_means(std::vector<Lane*> lanes, double tie) {
  std::erase_if(lanes, [](Lane* lane) { return lane->has_failed() || lane->tally().turns() == 0; });
  std::ranges::stable_sort(lanes, {}, [](Lane* lane) { return stats::mean(positive_times(lane)); });
  if (lanes.empty()) return {};

  Lane* leader = lanes.front();
  const auto best = positive_times(leader);
  Standing standing{.fastest = {leader}, .gaps = {{leader, {0, stats::Interval{}}}}};
  for (Lane* lane : std::span(lanes).subspan(1)) {
    const auto times = positive_times(lane);
    const double gap = std::log(stats::mean(times) / stats::mean(best));
    const auto interval = stats::log_mean_ratio_interval(times, best);
    standing.gaps[lane] = {gap, interval};
    if (interval && interval->low > 0 && gap > std::log1p(tie)) continue;
    standing.fastest.push_back(lane);
    standing.settled = standing.settled && interval && interval->high <= std::log1p(tie);
  }
  return standing;
}

}  // namespace

Standing race_classic(const std::vector<Lane*>& lanes, Track& track) {
  bool interrupted = false;
  try {
    for (Lane* lane : lanes) {
      time_alone(*lane, track);
      lane->measure_energy();
    }
  } catch (const Interrupted&) {
    interrupted = true;
  }
  Standing standing = compare_means(lanes, track.rules.tie);
  standing.schedule = Schedule::sequential;
  standing.interrupted = interrupted;
  return standing;
}

}  // namespace mlrace
