#include "tune/whole_run.hpp"

#include <fmt/format.h>

#include "tune/summary.hpp"

namespace mlrace {
namespace {

// A stage finds the fastest, whatever it loses. Only the whole tune advises.
CaseResult stage_as_case(const Tuning::Stage& stage, const Tuning& tuning) {
  CaseResult outcome = stage.outcome();
  outcome.spec.workload = stage.title;
  outcome.verdict.choice.reset();
  outcome.verdict.needs_s.reset();
  if (outcome.max_drop) outcome.max_drop = tuning.max_drop;
  Strings over;
  Strings unproven;
  for (Result& result : outcome.results) {
    result.agreement.error = tuning.error_of(result);
    if (tuning.loses_too_much(result)) over.push_back(result.name);
    if (tuning.is_unproven(result)) unproven.push_back(result.name);
  }
  const auto note = [&](std::string_view words, const Strings& names) {
    if (!names.empty())
      outcome.verdict.caveats.push_back(fmt::format("{} --max-drop: {}.", words, enumerate(names)));
  };
  note("Over", over);
  note("Not shown to be within", unproven);
  return outcome;
}

void add_stages(Run& run, const Tuning& tuning, const Store& store) {
  std::vector<Tuning::Stage> stages = tuning.stages;
  if (tuning.serving) stages.push_back(*tuning.serving);
  for (const Tuning::Stage& stage : stages) {
    if (run.id.empty()) {
      run = stage.run;
      run.plan.cases.clear();
      run.plan.rules.max_drop = tuning.max_drop;
      run.plan.rules.gate = {};
    }
    const std::size_t position = run.plan.cases.size();
    run.cases[position] = stage_as_case(stage, tuning);
    run.samples[position] = store.samples_of(stage.run.id, 0);
    run.plan.cases.push_back(run.cases[position].spec);
    for (const Contender& contender : stage.run.plan.contenders) {
      if (!contains(run.plan.contender_names(), contender.name))
        run.plan.contenders.push_back(contender);
    }
  }
}

}  // namespace

Run whole_run(const Tuning& tuning, const Store& stages) {
  Run run;
  add_stages(run, tuning, stages);
  for (const Tuning& beside : tuning.beside) add_stages(run, beside, stages);
  run.tuning = summarise(tuning);
  return run;
}

}  // namespace mlrace
