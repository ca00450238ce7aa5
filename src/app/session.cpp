#include "app/session.hpp"

#include <algorithm>
#include <ctime>
#include <random>

#include <fmt/chrono.h>

#include "app/case_runner.hpp"
#include "app/machine_turn.hpp"
#include "app/recorder.hpp"
#include "app/roofline.hpp"
#include "plan/planner.hpp"
#include "process/signals.hpp"

namespace mlrace {
namespace {

using Fields = std::map<std::optional<std::string>, Field>;  // By model name.

bool has_work_left(const Run& run, const Model& model) {
  for (std::size_t position = 0; position < run.plan.cases.size(); ++position) {
    if (run.plan.cases[position].model == model.name && !run.has_finished(position)) return true;
  }
  return false;
}

// A model without a sequence has one case where the plan had one for each length.
void fit_cases(Plan& plan, const Model& model, const Signature& signature, Progress& progress) {
  bool ignores_seq = false;
  for (Case& spec : plan.cases) {
    if (spec.model != model.name) continue;
    const auto asked = std::exchange(spec, fit_to_inputs(spec, signature.recipe)).seq;
    if (signature.graph) spec.precision = signature.graph->precision;
    ignores_seq = ignores_seq || (!spec.seq && asked.value_or(kDefaultSeq) != kDefaultSeq);
  }
  plan.cases.erase(std::unique(plan.cases.begin(), plan.cases.end()), plan.cases.end());
  if (ignores_seq)
    progress.note(fmt::format("--seq does not apply to the inputs of {}", model.name));
}

// Pins each model in the plan to the revision that was found, and fits its cases to it.
Fields provision(Run& run, const Workshop& workshop) {
  Provisioner provisioner(workshop);
  if (run.plan.models.empty()) return {{std::nullopt, provisioner.provide()}};
  std::vector<std::pair<const Model*, Source>> sources;
  for (Model& model : run.plan.models) {
    if (!has_work_left(run, model)) continue;
    model.revision = sources.emplace_back(&model, provisioner.fetch(model)).second.revision;
  }
  const auto ceilings = load_ceilings(workshop.paths.ceilings);
  Fields fields;
  for (const auto& [model, source] : sources) {
    Field& field = fields[model->name] = provisioner.provide(*model, source);
    if (field.checkpoint && run.cases.empty()) {  // Stored cases keep their positions.
      fit_cases(run.plan, *model, field.checkpoint->signature, workshop.progress);
    }
    for (const Case& spec : run.plan.cases_of(model->name)) {
      if (ceiling_for(spec, run.machine, ceilings)) provisioner.count(spec, field);
    }
  }
  return fields;
}

void race_remaining(Session& session, const Fields& fields, const Workshop& workshop,
                    const Topology& topology, Store& store) {
  Run& run = session.run;
  const SystemClock clock;
  Recorder recorder(run, store, workshop.progress, clock);
  CaseRunner runner(workshop, topology);
  const auto ceilings = load_ceilings(workshop.paths.ceilings);
  try {
    for (const std::size_t position : racing_order(run.plan.cases)) {
      if (run.has_finished(position)) continue;
      throw_if_interrupted();
      const Case& spec = run.plan.cases[position];
      recorder.begin_case(position);
      const Field& field = fields.at(spec.model);
      CaseResult outcome = runner.run(spec, field, clock, recorder);
      const auto work = field.work.find(describe_shape(spec));
      const auto ceiling = ceiling_for(spec, run.machine, ceilings);
      if (spec.task == "forward" && work != field.work.end() && ceiling) {
        place_on_roofline(outcome, work->second, *ceiling);
      }
      recorder.end_case(outcome);
      if (!outcome.complete) throw Interrupted();
    }
  } catch (const Interrupted&) {
    session.interrupted = true;
  } catch (const std::exception& error) {
    session.error = error.what();
  }
}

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
  race_remaining(session, fields, workshop, topology, store);
  return session;
}

}  // namespace

Session start_run(const PlanFile& file, const Options& options, const std::string& command,
                  const Context& context) {
  Topology topology = Topology::detect();
  Plan plan = make_plan(file, options, context.catalogue,
                        {topology.default_threads, topology.machine.logical_cpus});
  topology.find_cards_for(plan.cases);
  if (!options.has("weights")) note_seeded_namesakes(plan, options, context);
  Store store(context.paths.store);
  return carry_out(new_run(std::move(plan), command, topology.machine), topology, store, context,
                   provision, [&](const Run& run) { store.add_run(run); });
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

Session resume_run(const std::string& name, const Context& context) {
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
  Topology topology = Topology::detect();
  topology.find_cards_for(stored.plan.cases);
  require_same_machine(stored, topology.machine);
  // The run that was waited for may have been this very one.
  return carry_out(std::move(stored), topology, store, context, provision,
                   [&](Run& run) { run.cases = store.load(run.id).cases; });
}

}  // namespace mlrace
