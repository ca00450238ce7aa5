#include "race/race.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "race/caveats.hpp"
#include "race/classic.hpp"
#include "race/interleaved.hpp"

namespace mlrace {
namespace {

Estimate ratio_of(const stats::Gap& gap) {
  if (!gap.interval) return {std::exp(gap.value)};
  return {std::exp(gap.value), std::exp(gap.interval->low), std::exp(gap.interval->high)};
}

std::optional<Contrast> contrast_of(const Lane& lane, const Standing& standing) {
  const auto found = standing.from_baseline.find(&lane);
  if (found == standing.from_baseline.end()) return std::nullopt;
  return Contrast{ratio_of(found->second.gap), found->second.is_slower};
}

VerdictKind kind_of(const Standing& standing, const std::vector<Result>& results) {
  const auto ranked = std::ranges::count(results, Status::ok, &Result::status);
  if (ranked == 0) return VerdictKind::none;
  if (ranked == 1) return VerdictKind::single;
  if (!standing.settled) return VerdictKind::unresolved;
  return standing.fastest.size() == 1 ? VerdictKind::winner : VerdictKind::tie;
}

void note_card(CaseResult& outcome, const std::vector<Lane*>& lanes) {
  std::set<std::string> throttled_by;
  for (const Lane* lane : lanes) {
    Runner::CardUse use = lane->card_use();
    if (!use.foreign) continue;
    outcome.foreign_device_mib =
        std::max(outcome.foreign_device_mib.value_or(0), std::round(to_mib(*use.foreign)));
    throttled_by.merge(use.throttled_by);
  }
  outcome.throttled_by.assign(throttled_by.begin(), throttled_by.end());
}

}  // namespace

CaseResult run_race(const Race& race, const Clock& clock, Listener& listener) {
  Referee referee(race.reference, race.rules.max_error);
  Track track{race.spec, race.rules, clock, listener, referee, race.entries.size()};
  track.card_memory = race.card_memory;
  track.cases = race.cases;
  std::deque<Lane> entered;
  std::vector<Lane*> lanes;
  std::ptrdiff_t references = 0;
  for (const Entry& entry : race.entries) {
    // Whoever may be the reference runs before those who are compared with it.
    auto place = entry.may_be_reference ? lanes.begin() + references++ : lanes.end();
    if (entry.may_be_reference && entry.name == race.rules.gate.baseline) place = lanes.begin();
    lanes.insert(place, &entered.emplace_back(entry, track));
  }

  const Standing standing = race.rules.protocol == Protocol::classic
                                ? race_classic(lanes, track)
                                : race_interleaved(lanes, track, race.memory, race.seed);

  CaseResult outcome{.spec = race.spec,
                     .schedule = standing.schedule,
                     .rounds = track.rounds,
                     .complete = !standing.interrupted};
  for (const Lane* lane : standing.fastest) outcome.verdict.fastest.push_back(lane->name());
  for (const Lane& lane : entered) {
    Result result = lane.result();
    if (result.status == Status::ok) {
      if (result.steps == 0) continue;
      if (const auto gap = standing.gaps.find(&lane); gap != standing.gaps.end()) {
        result.ratio = ratio_of(gap->second);
      } else if (!contains(outcome.verdict.fastest, lane.name())) {
        outcome.verdict.fastest.push_back(lane.name());  // It never met the leader.
      }
      result.vs_baseline = contrast_of(lane, standing);
    }
    outcome.results.push_back(std::move(result));
  }

  // The kernel counts CPU time in ticks, which are too coarse for a shorter stretch.
  constexpr Seconds kEnoughToJudgeContention{0.5};
  if (track.spent() > Seconds(0)) outcome.timing_s = track.spent().count();
  if (track.watched >= kEnoughToJudgeContention) {
    outcome.foreign_cores = std::max(0.0, track.foreign_cpu / track.watched);
  }
  note_card(outcome, lanes);
  outcome.verdict.kind = kind_of(standing, outcome.results);
  outcome.verdict.caveats = caveats_of(outcome, lanes, track, race.is_search);
  return outcome;
}

}  // namespace mlrace
