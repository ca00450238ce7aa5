#include "race/interleaved.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <utility>

#include "race/rounds.hpp"

namespace mlrace {
namespace {

// The time for so many calls of each contender, but no less than `least`.
struct Allowance {
  double calls_each;
  Seconds least;

  [[nodiscard]] Seconds for_all(const std::vector<ContenderRun*>& contenders) const {
    Seconds one_call_each{};
    for (const ContenderRun* contender : contenders) one_call_each += contender->step_time();
    return std::max(least, calls_each * one_call_each);
  }
};

constexpr Allowance kToSettle{10, Seconds(10)};
// In a sweep these seconds would be spent again on every close case.
constexpr Seconds kToSettleALoneRace{15};
// Enough for some twenty rounds, and for many more between the last two once the rest are dropped.
// Only a race whose choice is still risky uses it up.
constexpr Allowance kDefaultBudget{25, Seconds(30)};
// A gate that stays undecided passes, so it may take longer.
constexpr Allowance kForGate{150, Seconds(60)};

void get_ready(std::vector<ContenderRun*> contenders, const RaceState& state) {
  std::erase_if(contenders, std::mem_fn(&ContenderRun::has_lost_earlier));
  state.checker.expect_reference();
  for (ContenderRun* contender : contenders) contender->expect_launch();
  for (ContenderRun* contender : contenders) {
    contender->make_ready();
    contender->measure_energy();
  }
}

// Moves as many contenders from `waiting` into `group` as fit beside it, on the host and on the
// card.
void fill(std::vector<ContenderRun*>& group, std::vector<ContenderRun*>& waiting, Bytes memory,
          Bytes gpu_memory) {
  std::erase_if(waiting, [&](ContenderRun* contender) {
    Bytes on_host = contender->peak_memory();
    Bytes on_card = contender->gpu_use().room;
    for (const ContenderRun* member : group) {
      on_host += member->peak_memory();
      on_card += member->gpu_use().room;
    }
    if (!group.empty() && (on_host > memory || on_card > gpu_memory)) return false;
    group.push_back(contender);
    return true;
  });
}

// Joins the ranking of `group` to `earlier`, whose leader raced in both.
Ranking chain(Ranking earlier, Ranking group) {
  if (earlier.fastest.empty()) return group;
  const std::string& pacer = earlier.fastest.front();
  if (!group.gaps.contains(pacer)) {  // Ctrl-C came before the first round.
    earlier.interrupted = true;
    return earlier;
  }
  group.most_behind += earlier.most_behind;
  group.needs += earlier.needs;
  group.from_baseline.merge(earlier.from_baseline);
  const stats::Gap link = group.gaps.at(pacer);
  for (const auto& [contender, gap] : earlier.gaps) group.gaps.emplace(contender, gap.then(link));

  // Those level with the pacer are beaten only if it is, and only as far as the chain shows.
  const bool pacer_lost = std::ranges::count(group.fastest, pacer) == 0;
  for (const std::string& contender : std::span(earlier.fastest).subspan(1)) {
    const auto interval = group.gaps.at(contender).interval;
    if (pacer_lost && interval && interval->low > 0) continue;
    group.settled = group.settled && earlier.settled && group.fastest.front() == pacer;
    group.fastest.push_back(contender);
  }
  return group;
}

Seconds time_to_settle(const std::vector<ContenderRun*>& contenders, const RaceState& state) {
  return kToSettle.for_all(contenders) + (state.cases == 1 ? kToSettleALoneRace : Seconds(0));
}

}  // namespace

Ranking race_interleaved(std::vector<ContenderRun*> contenders, RaceState& state, Bytes memory,
                         std::uint64_t seed) {
  try {
    get_ready(contenders, state);
  } catch (const Interrupted&) {
    return {.interrupted = true};
  }
  std::erase_if(contenders, [](const ContenderRun* contender) { return contender->has_failed(); });
  const Seconds budget = state.rules.budget.value_or(kDefaultBudget.for_all(contenders));
  const double settling_share = time_to_settle(contenders, state) / budget;
  const Seconds overtime = state.rules.budget ? Seconds(0) : kForGate.for_all(contenders) - budget;

  // The likeliest winner goes first, so that it can pace every group.
  std::vector<ContenderRun*> waiting = contenders;
  std::ranges::stable_sort(waiting, {}, &ContenderRun::step_time);
  std::ranges::stable_partition(waiting, &ContenderRun::is_baseline);  // To meet as many as it can.
  Ranking ranking;
  Schedule schedule = Schedule::interleaved;
  while (!waiting.empty() && !ranking.interrupted) {
    const auto still_to_race = static_cast<double>(waiting.size());
    std::vector<ContenderRun*> group;
    if (!ranking.fastest.empty())
      group.push_back(*std::ranges::find(contenders, ranking.fastest.front(), &ContenderRun::name));
    fill(group, waiting, memory, state.gpu_memory);
    const bool alternate = group.size() == 1 && !waiting.empty();
    if (alternate) {
      group.insert(group.end(), waiting.begin(), waiting.end());
      waiting.clear();
      schedule = Schedule::alternating;
    }
    if (!waiting.empty() && schedule != Schedule::alternating) schedule = Schedule::grouped;
    for (ContenderRun* contender : contenders) {
      if (alternate || std::ranges::count(group, contender) == 0) contender->stop();
    }
    const double share = 1 - static_cast<double>(waiting.size()) / still_to_race;
    const Seconds allowed = (budget - state.spent()) * share;
    RoundLimits limits{state.spent() + allowed, seed++, overtime};
    if (!state.rules.budget) limits.settling_limit = state.spent() + allowed * settling_share;
    state.one_turn_a_launch = alternate;
    Ranking latest = run_rounds({group.begin(), group.end()}, state, limits);
    if (!ranking.fastest.empty() && group.front()->has_failed()) {
      // All that was known of the earlier groups was relative to the pacer, so they race again.
      std::ranges::copy_if(
          contenders, std::back_inserter(waiting), [&](const ContenderRun* contender) {
            return ranking.gaps.contains(contender->name()) && !contender->has_failed();
          });
      ranking = {};
    }
    ranking = chain(std::move(ranking), std::move(latest));
  }
  ranking.settled = ranking.settled && waiting.empty();
  ranking.schedule = schedule;
  return ranking;
}

}  // namespace mlrace
