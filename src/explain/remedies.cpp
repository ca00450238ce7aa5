#include "explain/remedies.hpp"

#include <algorithm>

#include "explain/causes.hpp"
#include "machine/hazards.hpp"
#include "machine/kernel_files.hpp"
#include "run/case_runner.hpp"

namespace mlrace {
namespace {

double share_of_attention(const Explanation& explanation, const std::string& contender) {
  double attention = 0;
  double all = 0;
  for (const Part& kind : explanation.kinds) {
    all += kind.ms_of(contender);
    if (kind.kind == PartKind::attention) attention = kind.ms_of(contender);
  }
  return attention / all;
}

Rules short_race_against(const std::string& baseline, Rules rules) {
  constexpr int kLeastRounds = 12;
  constexpr int kMostRounds = 30;
  rules.protocol = Protocol::race;
  rules.gate = {.baseline = baseline};
  rules.min_rounds = kLeastRounds;
  rules.max_rounds = kMostRounds;
  rules.max_launches = 1;
  rules.max_drop.reset();
  return rules;
}

// The contender has agreed with the reference, so a remedy is checked against the contender.
CaseResult race_against(const Contender& contender, const std::vector<Proposal>& proposals,
                        const RacedCase& raced) {
  const Case& spec = raced.outcome.spec;
  const SetupContext& given = raced.setup;
  Plan plan = given.plan;
  plan.cases = {spec};
  plan.contenders = {contender};
  for (const Proposal& proposal : proposals) plan.contenders.push_back(proposal.changed);
  const SetupContext setup{plan,        given.catalogue, given.paths,
                           given.cache, given.progress,  given.launcher};

  PreparedModel prepared = raced.prepared;
  prepared.reference.reset();
  prepared.shortened.reset();
  prepared.grading.is_wanted = false;
  prepared.workers = {{prepared.kind_of(spec), {raced.worker(contender.name)}}};
  const std::vector changed(plan.contenders.begin() + 1, plan.contenders.end());
  std::ranges::move(
      Provisioner(setup).try_workers(changed, prepared.checkpoint,
                                     [&](const Contender& one) { return as_run_by(one, spec); }),
      std::back_inserter(prepared.workers.begin()->second));

  setup.progress.stage(
      fmt::format("Racing {} against {}", contender.name,
                  proposals.size() > 1 ? "its remedies" : proposals[0].remedy.flag));
  Listener unheard;
  WorkerPool workers(setup.launcher, setup.host_memory, plan.timeout, setup.progress);
  CaseResult outcome = CaseRunner(setup, raced.topology, workers)
                           .run({spec, short_race_against(contender.name, plan.rules)}, prepared,
                                SystemClock(), unheard);
  if (!outcome.complete) throw Interrupted();
  return outcome;
}

void record(Remedy remedy, const Result& result, double tie, Explanation& explanation) {
  if (result.status != Status::ok || !result.vs_baseline) return;
  const auto& [ratio, low, high] = result.vs_baseline->ratio;
  if (!ratio) return;
  remedy.gain = 1 / *ratio;
  if (low && high) {
    remedy.gain_low = 1 / *high;
    remedy.gain_high = 1 / *low;
  }
  const bool helps = remedy.gain_low > 1 && remedy.gain > 1 + tie;
  (helps ? explanation.advice : explanation.no_gain).push_back(std::move(remedy));
}

}  // namespace

void test_remedies(Explanation& explanation, const RacedCase& raced, const CaseProfiles& profiles) {
  const std::string cpuinfo = read_kernel_file("/proc/cpuinfo");
  for (const ProfiledContender& profiled : profiles.contenders) {
    const Result& result = raced.outcome.result_of(profiled.name);
    if (result.status != Status::ok) continue;
    const Contender& contender = raced.contender(profiled.name);
    const Case spec = as_run_by(contender, raced.outcome.spec);
    const std::vector<Proposal> proposals =
        propose_remedies({.contender = contender,
                          .stack = raced.setup.catalogue.stack(contender.stack),
                          .spec = spec,
                          .result = result,
                          .profile = profiled.typical(),
                          .attention_share = share_of_attention(explanation, profiled.name),
                          .padding_share = profiles.padding_share,
                          .cores = raced.topology.machine.cores,
                          .emulates_precision = lacks_instructions_for(spec.precision, cpuinfo)});
    if (proposals.empty()) continue;
    const CaseResult outcome = race_against(contender, proposals, raced);
    for (const Proposal& proposal : proposals) {
      record(proposal.remedy, outcome.result_of(proposal.changed.name), raced.setup.plan.rules.tie,
             explanation);
    }
  }
}

}  // namespace mlrace
