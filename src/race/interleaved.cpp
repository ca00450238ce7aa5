#include "race/interleaved.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "race/heat.hpp"

namespace mlrace {
namespace {

// A gate that stays undecided passes, so it may take this many default budgets more.
constexpr double kGateOvertime = 5;

// Enough for some twenty rounds, and for many more between the last two once the rest are dropped.
Seconds default_budget(const std::vector<Lane*>& lanes) {
  constexpr double kCallsEach = 25;
  constexpr Seconds kLeast{10};
  Seconds one_call_each{};
  for (const Lane* lane : lanes) one_call_each += lane->step_time();
  return std::max(kLeast, kCallsEach * one_call_each);
}

// Moves as many lanes from `waiting` into `group` as fit beside it, on the host and on the card.
void fill(std::vector<Lane*>& group, std::vector<Lane*>& waiting, Bytes memory, Bytes card_memory) {
  std::erase_if(waiting, [&](Lane* lane) {
    Bytes on_host = lane->peak_memory();
    Bytes on_card = lane->card_use().room;
    for (const Lane* member : group) {
      on_host += member->peak_memory();
      on_card += member->card_use().room;
    }
    if (!group.empty() && (on_host > memory || on_card > card_memory)) return false;
    group.push_back(lane);
    return true;
  });
}

// The standing after `heat`, which the leader of `earlier` paced.
Standing chain(Standing earlier, Standing heat) {
  if (earlier.fastest.empty()) return heat;
  const Lane* pacer = earlier.fastest.front();
  if (!heat.gaps.contains(pacer)) {  // Ctrl-C came before the first round.
    earlier.interrupted = true;
    return earlier;
  }
  heat.from_baseline.merge(earlier.from_baseline);
  const stats::Gap link = heat.gaps.at(pacer);
  for (const auto& [lane, gap] : earlier.gaps) heat.gaps.emplace(lane, gap.then(link));

  // Those level with the pacer are beaten only if it is, and only as far as the chain shows.
  const bool pacer_lost = std::ranges::count(heat.fastest, pacer) == 0;
  for (Lane* lane : std::span(earlier.fastest).subspan(1)) {
    const auto interval = heat.gaps.at(lane).interval;
    if (pacer_lost && interval && interval->low > 0) continue;
    heat.settled = heat.settled && earlier.settled && heat.fastest.front() == pacer;
    heat.fastest.push_back(lane);
  }
  return heat;
}

}  // namespace

Standing race_interleaved(std::vector<Lane*> lanes, Track& track, Bytes memory,
                          std::uint64_t seed) {
  try {
    for (Lane* lane : lanes) {
      lane->make_ready();
      lane->measure_energy();
    }
  } catch (const Interrupted&) {
    return {.interrupted = true};
  }
  std::erase_if(lanes, [](const Lane* lane) { return lane->has_failed(); });
  const Seconds budget = track.rules.budget.value_or(default_budget(lanes));
  const Seconds overtime = track.rules.budget ? Seconds(0) : kGateOvertime * budget;

  // The likeliest winner goes first, so that it can pace every group.
  std::vector<Lane*> waiting = lanes;
  std::ranges::stable_sort(waiting, {}, &Lane::step_time);
  std::ranges::stable_partition(waiting, &Lane::is_baseline);  // To meet as many as it can.
  Standing standing;
  Schedule schedule = Schedule::interleaved;
  while (!waiting.empty() && !standing.interrupted) {
    const auto still_to_race = static_cast<double>(waiting.size());
    std::vector<Lane*> group;
    if (!standing.fastest.empty()) group.push_back(standing.fastest.front());
    fill(group, waiting, memory, track.card_memory);
    const bool alternate = group.size() == 1 && !waiting.empty();
    if (alternate) std::ranges::move(std::exchange(waiting, {}), std::back_inserter(group));

    if (alternate) schedule = Schedule::alternating;
    if (!waiting.empty()) schedule = std::max(schedule, Schedule::grouped);
    for (Lane* lane : lanes) {
      if (alternate || std::ranges::count(group, lane) == 0) lane->stop();
    }
    const double share = 1 - static_cast<double>(waiting.size()) / still_to_race;
    const Seconds limit = track.spent() + (budget - track.spent()) * share;
    track.one_turn_a_launch = alternate;
    Standing heat = run_heat(group, track, {limit, seed++, overtime});
    if (!standing.fastest.empty() && standing.fastest.front()->has_failed()) {
      // All that was known of the earlier groups was relative to the pacer, so they race again.
      std::ranges::copy_if(lanes, std::back_inserter(waiting), [&](const Lane* lane) {
        return standing.gaps.contains(lane) && !lane->has_failed();
      });
      standing = {};
    }
    standing = chain(std::move(standing), std::move(heat));
  }
  standing.settled = standing.settled && waiting.empty();
  standing.schedule = schedule;
  return standing;
}

}  // namespace mlrace
