#include "explain/explain.hpp"

#include <algorithm>

#include "explain/remedies.hpp"
#include "explain/trace.hpp"
#include "explain/watching.hpp"
#include "run/cases.hpp"
#include "run/local_run.hpp"
#include "run/timing_lock.hpp"

namespace mlrace {
namespace {

bool has_run(const Result& result) {
  return result.status == Status::ok || result.status == Status::wrong_output ||
         result.status == Status::unproven;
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

Positions explainable_cases(const Run& run) {
  Positions positions;
  for (const auto& [position, outcome] : run.cases) {
    if (outcome.complete && std::ranges::any_of(outcome.results, has_run))
      positions.push_back(position);
  }
  return positions;
}

void explain_cases(Run& run, const PreparedModels& models, const SetupContext& setup,
                   const Topology& topology, const std::optional<Path>& trace_file) {
  Store store(setup.paths.store);
  Trace trace;
  for (const std::size_t position : explainable_cases(run)) {
    CaseResult& outcome = run.cases.at(position);
    outcome.explanation = explain_case({outcome, models.at(outcome.spec.model), setup, topology},
                                       trace_file ? &trace : nullptr);
    store.save_case(run.id, position, outcome);
  }
  if (trace_file) write_file(*trace_file, trace.text());
}

// The race's results are still to be shown if the work on them fails.
void keeping_the_run(RunOutcome& ended, const std::function<void()>& work) try {
  work();
} catch (const Interrupted&) {
  ended.interrupted = true;
} catch (const Error& error) {
  ended.error = error.what();
}

}  // namespace

void require_explainable(const Plan& plan) {
  const auto refuse_if = [&](auto holds, std::string_view reason) {
    if (std::ranges::any_of(plan.cases, holds)) throw InputError("explain {}", reason);
  };
  refuse_if([](const Case& spec) { return !make_workload(spec.task)->runs_on_workers(); },
            "cannot look into a server; race its runtime with another --task");
  refuse_if(&Case::on_gpu, "profiles only on the CPU; drop --device");
  refuse_if([](const Case& spec) { return spec.replicas > 1; },
            "profiles one replica; drop --replicas");
  refuse_if([](const Case& spec) { return !spec.model; },
            "needs a model whose modules it can name");
  if (plan.seeks_largest_batch) throw InputError("explain needs a batch size; give one for max");
}

RunOutcome race_and_explain(Run run, const std::optional<Path>& trace_file,
                            const Topology& topology, const Context& context) {
  const auto after = [&](RunOutcome& ended, const PreparedModels& models,
                         const SetupContext& setup) {
    keeping_the_run(ended, [&] { explain_cases(ended.run, models, setup, topology, trace_file); });
  };
  return run_locally(std::move(run), topology, context, after);
}

RunOutcome explain(Run run, const std::optional<Path>& trace_file, const Topology& topology,
                   const Context& context) {
  RunOutcome ended{std::move(run)};
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{ended.run.plan, context.catalogue, context.paths,
                           cache,          context.progress,  *context.launcher};
  keeping_the_run(ended, [&] {
    TimingLock timing_lock(context);
    const PreparedModels models =
        provision(ended.run, explainable_cases(ended.run), CaseList::fixed, setup);
    timing_lock.take_for_timing();
    explain_cases(ended.run, models, setup, topology, trace_file);
  });
  return ended;
}

}  // namespace mlrace
