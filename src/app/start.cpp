#include "app/start.hpp"

#include <algorithm>
#include <ctime>

#include "app/planned_run.hpp"
#include "cluster/submit.hpp"
#include "domain/case.hpp"
#include "domain/model.hpp"
#include "explain/explain.hpp"
#include "machine/hazards.hpp"
#include "machine/kernel_files.hpp"
#include "plan/sample_file.hpp"
#include "run/local_run.hpp"
#include "run/outcome.hpp"
#include "store/store.hpp"
#include "tasks/run_options.hpp"

namespace mlrace {
namespace {

// A name such as gpt2 is a preset here and a trained model on the Hub, so the user may have meant
// either.
void note_seeded_presets(const Plan& plan, const Options& options, const Context& context) {
  if (options.has(option::kWeights)) return;
  for (const Model& model : plan.models) {
    const auto origin = context.catalogue.preset_origins.find(model.name);
    if (model.origin != ModelOrigin::preset || origin == context.catalogue.preset_origins.end() ||
        !contains(options.models, model.name)) {
      continue;
    }
    context.progress.note(
        fmt::format("{} is a preset with seeded weights; --weights pretrained fetches {}",
                    model.name, origin->second));
  }
}

void note_emulated_precisions(const Plan& plan, Progress& progress) {
  const std::string cpuinfo = read_kernel_file("/proc/cpuinfo");
  Strings emulated;
  for (const Case& spec : plan.cases) {
    for (const Contender& contender : plan.contenders) {
      const Precision precision = as_run_by(contender, spec).precision;
      if (!spec.on_gpu() && !contender.is_offered && !contains(emulated, precision.name()) &&
          lacks_instructions_for(precision, cpuinfo)) {
        emulated.push_back(precision.name());
      }
    }
  }
  if (emulated.empty()) return;
  progress.note(fmt::format(
      "This CPU has no instructions for {}, so a step may take many times as long as in fp32",
      enumerate(emulated, "or")));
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

void require_one_machine(const Run& run, const Context& context) {
  const auto ran_on_node = [](const auto& entry) {
    return entry.second.results.front().node.has_value();
  };
  if (is_on_cluster(run, context) || std::ranges::any_of(run.cases, ran_on_node)) {
    throw InputError(
        "run {} began on a cluster, where a race cannot go on; start a new run with this --budget",
        run.id);
  }
}

std::string hint_for_unresolved(const Run& run) {
  for (const auto& [position, outcome] : run.cases) {
    if (outcome.can_go_on()) return "; to go on with its unresolved races, add a --budget";
    if (outcome.verdict.kind == VerdictKind::unresolved)
      return "; the classic protocol cannot go on, so start a new run with more --repeats";
  }
  return "";
}

}  // namespace

RunOutcome start_run(const PlanFile& file, const Options& options, const std::string& command,
                     const Context& context) {
  auto [plan, topology, placement] = plan_run(file, options, context);
  note_seeded_presets(plan, options, context);
  Run run = new_run(std::move(plan), command, topology.machine);
  if (placement)
    return start_on_cluster(std::move(run), *placement, wait_mode_in(options), context);
  note_emulated_precisions(run.plan, context.progress);
  return run_locally(std::move(run), topology, context);
}

RunOutcome resume_run(const std::string& name, std::optional<Seconds> budget, WaitMode wait_mode,
                      const Context& context) {
  Run stored = Store(context.paths.store).load(name);
  // Its plan would start programs that a stranger named.
  if (stored.imported) {
    throw InputError("run {} was imported, so it cannot be resumed; start a new run", stored.id);
  }
  if (stored.tuning)
    throw InputError("run {} is a tune, which cannot go on; tune again", stored.id);
  if (budget) require_one_machine(stored, context);
  if (cases_to_measure(stored, budget).empty()) {
    context.progress.note(fmt::format("Run {} has nothing left to measure{}", stored.id,
                                      hint_for_unresolved(stored)));
    return {std::move(stored)};
  }
  read_texts_again(stored.plan);
  if (is_on_cluster(stored, context))
    return resume_on_cluster(std::move(stored), wait_mode, context);
  if (wait_mode == WaitMode::detaches) throw InputError("--detach is for a run --on slurm");
  if (stored.machine.cpu.empty() || std::ranges::count(stored.plan.cases, 0, &Case::threads) > 0) {
    throw InputError("run {} began on a cluster, and its folder of jobs is gone; start a new run",
                     stored.id);
  }
  Topology topology = Topology::detect();
  topology.find_cards_for(stored.plan.cases);
  require_same_machine(stored, topology.machine);
  return resume_locally(std::move(stored), budget, topology, context);
}

RunOutcome explain_new_run(const PlanFile& file, const Options& options, const std::string& command,
                           const std::optional<Path>& trace_file, const Context& context) {
  const auto [plan, topology, placement] = plan_run(file, options, context);
  if (placement) throw InputError("explain runs only on this machine; drop the cluster's options");
  require_explainable(plan);
  note_seeded_presets(plan, options, context);
  note_emulated_precisions(plan, context.progress);
  return race_and_explain(new_run(plan, command, topology.machine), trace_file, topology, context);
}

RunOutcome explain_stored_run(const std::string& name, const std::optional<Path>& trace_file,
                              const Context& context) {
  Run stored = Store(context.paths.store).load(name);
  if (stored.imported)
    throw InputError("run {} was imported, so it cannot be explained; give its model", stored.id);
  if (stored.tuning)
    throw InputError("run {} is a tune, so it cannot be explained; give its model", stored.id);
  if (stored.finished_cases() == 0)
    throw InputError("run {} has no results; try: mlrace resume {}", stored.id, stored.id);
  require_explainable(stored.plan);
  read_texts_again(stored.plan);
  const Topology topology = Topology::detect();
  require_same_machine(stored, topology.machine);
  return explain(std::move(stored), trace_file, topology, context);
}

}  // namespace mlrace
