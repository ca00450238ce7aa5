#include "explain/explain.hpp"

#include <algorithm>

#include "explain/remedies.hpp"
#include "explain/trace.hpp"
#include "explain/watching.hpp"
#include "run/cases.hpp"
#include "run/timing_lock.hpp"

namespace mlrace {
namespace {

bool has_run(const Result& result) {
  return result.status == Status::ok || result.status == Status::wrong_output;
}

Explanation explain_case(const RacedCase& raced, Trace* trace) {
  const std::string title = describe(raced.outcome.spec);
  raced.setup.progress.stage("Profiling " + title);
  const CaseProfiles profiles = profile_case(raced);
  std::vector<CallProfile> samples;
  samples.reserve(profiles.contenders.size());
  for (const ProfiledContender& one : profiles.contenders) samples.push_back(one.typical());
  const ModuleTree tree(profiles.outline.whole);
  const PartMap map(tree, samples);

  Explanation explanation{.not_profiled = profiles.not_profiled};
  account_for_time(explanation, profiles.contenders, profiles.outline, map);
  for (const ProfiledContender& one : profiles.contenders) {
    if (trace != nullptr) trace->add(fmt::format("{}: {}", one.name, title), one.typical(), map);
  }
  explanation.divergence = find_divergence(raced);
  test_remedies(explanation, raced, profiles);
  return explanation;
}

}  // namespace

void require_explainable(const Plan& plan) {
  const auto refuse_if = [&](auto holds, std::string_view reason) {
    if (std::ranges::any_of(plan.cases, holds)) throw InputError("explain {}", reason);
  };
  refuse_if(&Case::has_load, "cannot look into a server; race its runtime with another --task");
  refuse_if(&Case::on_gpu, "profiles only on the CPU; drop --device");
  refuse_if([](const Case& spec) { return spec.replicas > 1; },
            "profiles one replica; drop --replicas");
  refuse_if([](const Case& spec) { return !spec.model; },
            "needs a model whose modules it can name");
  if (plan.seeks_largest_batch) throw InputError("explain needs a batch size; give one for max");
}

RunOutcome explain(Run run, const std::optional<Path>& trace_file, const Topology& topology,
                   const Context& context) {
  RunOutcome ended{std::move(run)};
  Positions positions;
  for (const auto& [position, outcome] : ended.run.cases) {
    if (outcome.complete && std::ranges::any_of(outcome.results, has_run))
      positions.push_back(position);
  }
  Store store(context.paths.store);
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{ended.run.plan, context.catalogue, context.paths,
                           cache,          context.progress,  *context.launcher};
  Trace trace;
  try {
    TimingLock timing_lock(context);
    const PreparedModels models = provision(ended.run, positions, CaseList::fixed, setup);
    timing_lock.take_for_timing();
    for (const std::size_t position : positions) {
      CaseResult& outcome = ended.run.cases.at(position);
      outcome.explanation = explain_case({outcome, models.at(outcome.spec.model), setup, topology},
                                         trace_file ? &trace : nullptr);
      store.save_case(ended.run.id, position, outcome);
    }
    if (trace_file) write_file(*trace_file, trace.text());
  } catch (const Interrupted&) {
    ended.interrupted = true;
  } catch (const Error& error) {
    ended.error = error.what();
  }
  return ended;
}

}  // namespace mlrace
