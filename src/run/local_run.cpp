#include "run/local_run.hpp"

#include <optional>
#include <random>

#include <fmt/chrono.h>

#include "run/cases.hpp"
#include "run/commits.hpp"
#include "run/run_lock.hpp"
#include "run/timing_lock.hpp"

namespace mlrace {
namespace {

// Stored cases keep their positions.
PreparedModels provision_the_rest(Run& run, const SetupContext& setup,
                                  std::optional<Seconds> budget) {
  const CaseList cases = run.cases.empty() ? CaseList::open : CaseList::fixed;
  return provision(run, cases_to_measure(run, budget), cases, setup);
}

// Another process may have measured some of it while this one waited.
void reload_from_store(Run& run, const Store& store) {
  Run latest = store.load(run.id);
  run.cases = std::move(latest.cases);
  if (run.plan.seeks_largest_batch) run.plan.cases = std::move(latest.plan.cases);
}

enum class Start { anew, from_store };

template <typename Prepare>
RunOutcome prepare_and_race(Run run, const Topology& topology, const Context& context,
                            Prepare prepare, Start start,
                            std::optional<Seconds> budget = std::nullopt,
                            WorkerPool* workers = nullptr, const AfterRace& after = {}) {
  Store store(context.paths.store);
  RunOutcome ended{std::move(run)};
  std::optional<RunLock> run_lock;
  if (start == Start::from_store) {
    run_lock.emplace(ended.run, context);
    reload_from_store(ended.run, store);
  }
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{ended.run.plan,   context.catalogue, context.paths,        cache,
                           context.progress, *context.launcher, topology.machine.gpus};
  TimingLock timing_lock(context);
  const PreparedModels prepared_models = prepare(ended.run, setup, budget);
  timing_lock.take_for_timing();
  if (start == Start::anew) {
    run_lock.emplace(ended.run, context);
    store.add_run(ended.run);
  }
  race_cases(ended, {cases_to_measure(ended.run, budget), budget, workers}, prepared_models, setup,
             topology, store);
  if (run_lock && cases_to_measure(ended.run, Seconds(0)).empty()) run_lock->remove_file();
  if (after && !ended.interrupted && !ended.error) after(ended, prepared_models, setup);
  return ended;
}

}  // namespace

Run new_run(Plan plan, const std::string& command, const Machine& machine) {
  constexpr unsigned kSuffixes = 0x10000;
  tag_with_commits(plan);
  const std::tm now = fmt::gmtime(std::time(nullptr));
  return {.id = fmt::format("{:%Y%m%d-%H%M%S}-{:04x}", now, std::random_device()() % kSuffixes),
          .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", now),
          .mlrace_version = MLRACE_VERSION,
          .command = command,
          .machine = machine,
          .plan = std::move(plan)};
}

RunOutcome run_locally(Run run, const Topology& topology, const Context& context,
                       const AfterRace& after) {
  return prepare_and_race(std::move(run), topology, context, provision_the_rest, Start::anew,
                          std::nullopt, nullptr, after);
}

RunOutcome run_locally(Run run, const PreparedModels& prepared_models, WorkerPool& workers,
                       const Topology& topology, const Context& context) {
  const auto as_given = [&](const Run& /*run*/, const SetupContext& /*setup*/,
                            std::optional<Seconds> /*budget*/) { return prepared_models; };
  return prepare_and_race(std::move(run), topology, context, as_given, Start::anew, std::nullopt,
                          &workers);
}

RunOutcome resume_locally(Run run, std::optional<Seconds> budget, const Topology& topology,
                          const Context& context) {
  return prepare_and_race(std::move(run), topology, context, provision_the_rest, Start::from_store,
                          budget);
}

}  // namespace mlrace
