#include "app/scaling.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace mlrace {

Estimate measure_scaling(Race terms, const Contender& contender, const WorkerSpec& worker,
                         const Venue& venue, const Clock& clock) {
  constexpr int kRounds = 20;
  const int replicas = terms.spec.replicas;
  Case alone = terms.spec;
  alone.replicas = 1;
  alone.threads = std::max(1, alone.threads / replicas);

  venue.pool.end_all();
  ProcessRunner all("all", worker, terms.spec, venue);
  ProcessRunner one("one", worker, alone, venue);
  terms.entries = {{"all", contender.stack, &all}, {"one", contender.stack, &one}};
  terms.reference = {};  // Its outputs have been checked.
  Rules& rules = terms.rules;
  rules.protocol = Protocol::race;
  rules.gate = {.baseline = "all"};
  rules.min_rounds = rules.max_rounds = std::min(rules.max_rounds, kRounds);
  rules.max_launches = 1;
  Listener unheard;
  const CaseResult outcome = run_race(terms, clock, unheard);
  venue.pool.end_all();
  if (!outcome.complete) throw Interrupted();

  if (std::ranges::count(outcome.results, Status::ok, &Result::status) < 2) return {};
  Estimate efficiency = outcome.result_of("one").vs_baseline.value_or(Contrast{}).ratio;
  for (Figure* figure : {&efficiency.value, &efficiency.low, &efficiency.high}) {
    if (*figure) **figure /= replicas;
  }
  return efficiency;
}

}  // namespace mlrace
