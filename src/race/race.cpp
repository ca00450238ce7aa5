#include "race/race.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "race/caveats.hpp"
#include "race/classic.hpp"
#include "race/interleaved.hpp"
#include "race/verdict.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

void add_earlier_totals(CaseResult& outcome, const CaseResult& earlier) {
  outcome.timing_s = outcome.timing_s.value_or(0) + earlier.timing_s.value_or(0);
  outcome.foreign_cores = std::max(outcome.foreign_cores, earlier.foreign_cores);
  outcome.foreign_device_mib = std::max(outcome.foreign_device_mib, earlier.foreign_device_mib);
  for (const std::string& cause : earlier.throttled_by) {
    if (!contains(outcome.throttled_by, cause)) outcome.throttled_by.push_back(cause);
  }
}

void note_gpu_use(CaseResult& outcome, const std::vector<ContenderRun*>& contenders) {
  std::set<std::string> throttled_by;
  for (const ContenderRun* contender : contenders) {
    Runner::GpuUse use = contender->gpu_use();
    if (!use.foreign) continue;
    outcome.foreign_device_mib =
        std::max(outcome.foreign_device_mib.value_or(0), std::round(to_mib(*use.foreign)));
    throttled_by.merge(use.throttled_by);
  }
  outcome.throttled_by.assign(throttled_by.begin(), throttled_by.end());
}

// A reference that is below fp32, or only the first contender, is vouched for by another that
// agrees with it.
void mark_unchecked_if_alone(std::vector<Result>& results, bool is_own_reference) {
  const auto agrees = [](const Result& result) {
    return result.status == Status::ok && result.steps > 0 &&
           result.agreement.state != AgreementState::unchecked;
  };
  if (std::ranges::count_if(results, agrees) != 1) return;
  Agreement& agreement = std::ranges::find_if(results, agrees)->agreement;
  if (!agreement.error || is_own_reference)
    agreement = {.reference_precision = agreement.reference_precision};
}

// Whoever may be the reference runs before those who are compared with it, and a stack in fp32
// before its lower precisions, which then need no check of their own in fp32. The reference's own
// lower precisions set the limits of the others.
std::vector<ContenderRun*> in_starting_order(std::deque<ContenderRun>& entered, const Race& race) {
  std::vector<ContenderRun*> contenders;
  contenders.reserve(entered.size());
  for (ContenderRun& contender : entered) contenders.push_back(&contender);
  std::ranges::stable_sort(contenders, {}, [&](const ContenderRun* contender) {
    const RaceEntry& entry = *std::ranges::find(race.entries, contender->name(), &RaceEntry::name);
    if (entry.may_be_reference) return contender->is_baseline() ? 0 : 1;
    if (entry.precision == Precision::fp32) return 2;
    return entry.is_reference_stack ? 3 : 4;
  });
  return contenders;
}

}  // namespace

CaseResult run_race(const Race& race, const Clock& clock, Listener& listener) {
  OutputChecker checker(race.reference, race.rules.max_error, listener);
  Fp32Checks fp32_checks(checker, race.shortened_reference, listener);
  Strings names;
  for (const RaceEntry& entry : race.entries) names.push_back(entry.name);
  PartStandings parts(definition_of(race.spec.task).parts(race.spec), names, race.rules.tie,
                      race.earlier);
  RaceState state{
      {race.rules, clock, listener, parts, race.entries.size()}, race.spec, checker, fp32_checks};
  state.gpu_memory = race.gpu_memory;
  state.cases = race.cases;
  state.earlier = race.earlier;
  state.yardstick = race.yardstick;
  state.grader = race.grader;
  state.reference = race.graders_reference;
  state.batches = race.batches;
  if (race.earlier != nullptr) state.rounds = race.earlier->rounds();
  std::deque<ContenderRun> entered;
  for (const RaceEntry& entry : race.entries) entered.emplace_back(entry, state);
  const std::vector<ContenderRun*> contenders = in_starting_order(entered, race);

  const Ranking ranking = race.rules.protocol == Protocol::classic
                              ? race_classic(contenders, state)
                              : race_interleaved(contenders, state, race.memory, race.seed);

  CaseResult outcome{.spec = race.spec, .rounds = state.rounds};
  for (const ContenderRun& contender : entered) outcome.results.push_back(contender.result());

  // The kernel counts CPU time in ticks, which are too coarse for a shorter stretch.
  constexpr Seconds kEnoughToJudgeContention{0.5};
  if (state.spent() > Seconds(0)) outcome.timing_s = state.spent().count();
  if (state.call_time >= kEnoughToJudgeContention) {
    outcome.foreign_cores = std::max(0.0, state.foreign_cpu / state.call_time);
  }
  note_gpu_use(outcome, contenders);
  if (checker.reduced_reference() || race.lacks_own_reference)
    mark_unchecked_if_alone(outcome.results, race.lacks_own_reference);
  add_verdict(outcome, ranking);
  if (outcome.complete) outcome.part_verdicts = parts.verdicts(outcome.results);
  outcome.max_drop = race.rules.max_drop;
  if (race.earlier != nullptr) add_earlier_totals(outcome, race.earlier->outcome);
  outcome.verdict.caveats = caveats_of(outcome, contenders, state, race.is_search);
  return outcome;
}

}  // namespace mlrace
