#include "app/session.hpp"

#include <algorithm>
#include <ctime>
#include <random>

#include <fmt/chrono.h>

#include "app/cluster_run.hpp"
#include "app/intent.hpp"
#include "app/machine_turn.hpp"
#include "app/racing.hpp"

namespace mlrace {
namespace {

Run new_run(Plan plan, const std::string& command, const Machine& machine) {
  constexpr unsigned kSuffixes = 0x10000;
  const std::tm now = fmt::gmtime(std::time(nullptr));
  return {.id = fmt::format("{:%Y%m%d-%H%M%S}-{:04x}", now, std::random_device()() % kSuffixes),
          .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", now),
          .mlrace_version = MLRACE_VERSION,
          .command = command,
          .machine = machine,
          .plan = std::move(plan)};
}

// Such a name is the model's short name on the Hub too.
void note_seeded_namesakes(const Plan& plan, const Options& options, const Context& context) {
  for (const Model& model : plan.models) {
    const auto origin = context.catalogue.preset_origins.find(model.name);
    if (model.source != ModelSource::preset || origin == context.catalogue.preset_origins.end() ||
        !contains(options.models, model.name)) {
      continue;
    }
    context.progress.note(
        fmt::format("{} is a preset with seeded weights; --weights pretrained fetches {}",
                    model.name, origin->second));
  }
}

void require_same_machine(const Run& run, const Machine& machine) {
  for (const Case& spec : run.plan.cases) {
    if (!spec.on_gpu()) continue;
    const std::string& then = run.machine.gpus.at(spec.gpu_index()).name;
    const std::string& now = machine.gpus.at(spec.gpu_index()).name;
    if (then != now) {
      throw InputError("run {} began on {}, and this is {}; start a new run", run.id, then, now);
    }
  }
  const int threads = std::ranges::max(run.plan.cases, {}, &Case::threads).threads;
  if (run.machine.cpu == machine.cpu && threads <= machine.logical_cpus) return;
  throw InputError("run {} began on {} with {} CPUs, and this is {} with {}; start a new run",
                   run.id, run.machine.cpu, run.machine.logical_cpus, machine.cpu,
                   machine.logical_cpus);
}

// Stored cases keep their positions.
Fields provision_the_rest(Run& run, const Workshop& workshop) {
  return provision(run, unfinished_cases(run), run.cases.empty() ? Cases::open : Cases::fixed,
                   workshop);
}

// `take_up` is called once the machine is this run's alone.
template <typename Provide, typename TakeUp>
Session carry_out(Run run, const Topology& topology, Store& store, const Context& context,
                  Provide provide, TakeUp take_up) {
  Session session{std::move(run)};
  Cache cache(context.paths.cache, context.progress);
  const Workshop workshop{session.run.plan, context.catalogue,    context.paths, cache,
                          context.progress, topology.machine.gpus};
  MachineTurn turn(context);
  const Fields fields = provide(session.run, workshop);
  turn.take_for_timing();
  take_up(session.run);
  race_cases(session, unfinished_cases(session.run), fields, workshop, topology, store);
  return session;
}

}  // namespace

Session start_run(const PlanFile& file, const Options& options, const std::string& command,
                  const Context& context) {
  auto [plan, topology, placement] = find_intent(file, options, context);
  if (!options.has("weights")) note_seeded_namesakes(plan, options, context);
  Run run = new_run(std::move(plan), command, topology.machine);
  if (placement)
    return start_on_cluster(std::move(run), *placement, attendance_in(options), context);
  Store store(context.paths.store);
  return carry_out(std::move(run), topology, store, context, provision_the_rest,
                   [&](const Run& ready) { store.add_run(ready); });
}

Session start_run(Plan plan, const Field& field, const Topology& topology,
                  const std::string& command, const Context& context) {
  Store store(context.paths.store);
  const auto provide = [&](const Run& run, const Workshop& /*workshop*/) {
    return Fields{{run.plan.models.at(0).name, field}};
  };
  return carry_out(new_run(std::move(plan), command, topology.machine), topology, store, context,
                   provide, [&](const Run& run) { store.add_run(run); });
}

Session resume_run(const std::string& name, Attendance attendance, const Context& context) {
  Store store(context.paths.store);
  Run stored = store.load(name);
  // Its plan would start programs that a stranger named.
  if (stored.imported) {
    throw InputError("run {} was imported, so it cannot be resumed; start a new run", stored.id);
  }
  if (stored.is_complete()) {
    context.progress.note(fmt::format("Run {} has nothing left to measure", stored.id));
    return {std::move(stored)};
  }
  if (is_on_cluster(stored, context))
    return resume_on_cluster(std::move(stored), attendance, context);
  if (attendance == Attendance::detaches) throw InputError("--detach is for a run --on slurm");
  if (stored.machine.cpu.empty() || std::ranges::count(stored.plan.cases, 0, &Case::threads) > 0) {
    throw InputError("run {} began on a cluster, and its folder of jobs is gone; start a new run",
                     stored.id);
  }
  Topology topology = Topology::detect();
  topology.find_cards_for(stored.plan.cases);
  require_same_machine(stored, topology.machine);
  // The run that was waited for may have been this very one.
  return carry_out(std::move(stored), topology, store, context, provision_the_rest, [&](Run& run) {
    Run latest = store.load(run.id);
    run.cases = std::move(latest.cases);
    if (run.plan.seeks_largest_batch) run.plan.cases = std::move(latest.plan.cases);
  });
}

}  // namespace mlrace
