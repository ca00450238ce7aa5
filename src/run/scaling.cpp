#include "run/scaling.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace mlrace {

Estimate measure_scaling(Race race, const Contender& contender, const WorkerSpec& worker,
                         const CaseResources& resources, const Clock& clock) {
  constexpr int kRounds = 20;
  const int replicas = race.spec.replicas;
  Case alone = race.spec;
  alone.replicas = 1;
  alone.threads = std::max(1, alone.threads / replicas);

  resources.pool.end_all();
  ProcessRunner all("all", worker, race.spec, resources);
  ProcessRunner one("one", worker, alone, resources);
  race.entries = {{"all", contender.stack, &all}, {"one", contender.stack, &one}};
  race.earlier = nullptr;
  race.reference = {};  // Its outputs have been checked.
  Rules& rules = race.rules;
  rules.protocol = Protocol::race;
  rules.gate = {.baseline = "all"};
  rules.min_rounds = rules.max_rounds = std::min(rules.max_rounds, kRounds);
  rules.max_launches = 1;
  Listener unheard;
  const CaseResult outcome = run_race(race, clock, unheard);
  resources.pool.end_all();
  if (!outcome.complete) throw Interrupted();

  if (std::ranges::count(outcome.results, Status::ok, &Result::status) < 2) return {};
  Estimate efficiency = outcome.result_of("one").vs_baseline.value_or(BaselineRatio{}).ratio;
  for (Figure* figure : {&efficiency.value, &efficiency.low, &efficiency.high}) {
    if (*figure) **figure /= replicas;
  }
  return efficiency;
}

}  // namespace mlrace
