#include "race/interleaved.hpp"

#include <algorithm>
#include <limits>

#include "race/heat.hpp"

namespace mlrace {
namespace {

// Enough for some twenty rounds, and for many more between the last two once the rest are dropped.
Seconds default_budget(const std::vector<Lane*>& lanes) {
  constexpr double kCallsEach = 25;
  constexpr Seconds kLeast{10};
  Seconds one_call_each{};
  for (const Lane* lane : lanes) one_call_each += lane->step_time();
  return std::max(kLeast, kCallsEach * one_call_each);
}

// Moves as many lanes from `waiting` into `group` as fit in memory beside it.
void fill(std::vector<Lane*>& group, std::vector<Lane*>& waiting, Bytes memory) {
  Bytes used = 0;
  for (const Lane* lane : group) used += lane->peak_memory();
  std::erase_if(waiting, [&](Lane* lane) {
    if (!group.empty() && used + lane->peak_memory() > memory) return false;
    used += lane->peak_memory();
    group.push_back(lane);
    return true;
  });
}

// The standing after `heat`, which the leader of `earlier` paced.
Standing chain(const Standing& earlier, Standing heat) {
  if (earlier.fastest.empty()) return heat;
  const Lane* pacer = earlier.fastest.front();
  const auto link = heat.gaps.find(pacer);
  const bool linked = link != heat.gaps.end();
  if (linked) {
    for (const auto& [lane, gap] : earlier.gaps) heat.gaps.emplace(lane, gap.then(link->second));
  }
  // Those level with the pacer are beaten only if it is, and only as far as the chain shows.
  for (Lane* lane : earlier.fastest) {
    if (lane->has_failed() || (lane == pacer && linked)) continue;
    const auto gap = heat.gaps.find(lane);
    const auto interval = gap == heat.gaps.end() ? std::nullopt : gap->second.interval;
    const bool pacer_lost = std::ranges::count(heat.fastest, pacer) == 0;
    if (pacer_lost && interval && interval->low > 0) continue;
    heat.settled = heat.settled && earlier.settled && linked && heat.fastest.front() == pacer;
    heat.fastest.push_back(lane);
  }
  // Without a pacer to the end, the earlier groups were never compared with this one.
  if (!linked) {
    for (const auto& [lane, gap] : earlier.gaps) heat.settled = heat.settled && lane->has_failed();
  }
  return heat;
}

}  // namespace

Standing race_interleaved(std::vector<Lane*> lanes, Track& track, Bytes memory,
                          std::uint64_t seed) {
  try {
    for (Lane* lane : lanes) lane->make_ready();
  } catch (const Interrupted&) {
    return {.interrupted = true};
  }
  std::erase_if(lanes, [](const Lane* lane) { return lane->has_failed(); });
  const Seconds budget = track.rules.budget.value_or(default_budget(lanes));

  // The likeliest winner goes first, so that it can pace every group.
  std::vector<Lane*> waiting = lanes;
  std::ranges::stable_sort(waiting, {}, &Lane::step_time);
  Standing standing;
  Schedule schedule = Schedule::interleaved;
  while (!waiting.empty() && !standing.interrupted) {
    const auto still_to_race = static_cast<double>(waiting.size());
    std::vector<Lane*> group;
    if (!standing.fastest.empty()) group.push_back(standing.fastest.front());
    fill(group, waiting, memory);
    const bool alternate = group.size() == 1 && !waiting.empty();
    if (alternate) fill(group, waiting, std::numeric_limits<Bytes>::max());

    if (alternate) schedule = Schedule::alternating;
    if (!waiting.empty()) schedule = std::max(schedule, Schedule::grouped);
    for (Lane* lane : lanes) {
      if (alternate || std::ranges::count(group, lane) == 0) lane->stop();
    }
    const double share = 1 - static_cast<double>(waiting.size()) / still_to_race;
    const Seconds limit = track.spent() + (budget - track.spent()) * share;
    track.one_turn_a_launch = alternate;
    standing = chain(standing, run_heat(group, track, {limit, seed++}));
  }
  standing.schedule = schedule;
  return standing;
}

}  // namespace mlrace
