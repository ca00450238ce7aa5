#include "app/racing.hpp"

#include <algorithm>
#include <deque>

#include "app/case_runner.hpp"
#include "app/recorder.hpp"
#include "app/roofline.hpp"
#include "domain/batch_search.hpp"
#include "process/signals.hpp"

namespace mlrace {
namespace {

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

// Adds to the plan the trial that follows this one, if its search goes on.
std::optional<std::size_t> add_next_trial(Run& run, Case spec, Store& store) {
  const auto batch =
      run.plan.seeks_largest_batch ? BatchSearch(run, spec).next_batch() : std::nullopt;
  if (!batch) return std::nullopt;
  spec.batch = *batch;
  run.plan.cases.push_back(std::move(spec));
  store.update_run(run);
  return run.plan.cases.size() - 1;
}

}  // namespace

Positions unfinished_cases(const Run& run) {
  Positions positions = racing_order(run.plan.cases);
  std::erase_if(positions, [&](std::size_t position) { return run.has_finished(position); });
  return positions;
}

Fields provision(Run& run, const Positions& positions, Cases cases, const Workshop& workshop) {
  Provisioner provisioner(workshop);
  if (run.plan.models.empty()) return {{std::nullopt, provisioner.provide()}};
  std::vector<std::pair<const Model*, Source>> sources;
  for (Model& model : run.plan.models) {
    const auto is_of_it = [&](std::size_t position) {
      return run.plan.cases[position].model == model.name;
    };
    if (std::ranges::none_of(positions, is_of_it)) continue;
    model.revision = sources.emplace_back(&model, provisioner.fetch(model)).second.revision;
  }
  const auto ceilings = load_ceilings(workshop.paths.ceilings);
  Fields fields;
  for (const auto& [model, source] : sources) {
    Field& field = fields[model->name] = provisioner.provide(*model, source);
    if (field.checkpoint && cases == Cases::open) {
      fit_cases(run.plan, *model, field.checkpoint->signature, workshop.progress);
    }
    for (const Case& spec : run.plan.cases_of(model->name)) {
      if (ceiling_for(spec, run.machine, ceilings)) provisioner.count(spec, field);
    }
  }
  return fields;
}

void race_cases(Session& session, const Positions& positions, const Fields& fields,
                const Workshop& workshop, const Topology& topology, Store& store,
                const std::function<void(std::size_t)>& on_finish) {
  Run& run = session.run;
  const SystemClock clock;
  Recorder recorder(run, store, workshop.progress, clock);
  CaseRunner runner(workshop, topology);
  const auto ceilings = load_ceilings(workshop.paths.ceilings);
  try {
    for (std::deque waiting(positions.begin(), positions.end()); !waiting.empty();) {
      const std::size_t position = waiting.front();
      waiting.pop_front();
      throw_if_interrupted();
      const Case spec = run.plan.cases[position];
      recorder.begin_case(position);
      const Field& field = fields.at(spec.model);
      const Strings left_out =
          run.plan.seeks_largest_batch ? BatchSearch(run, spec).settled_at(spec.batch) : Strings();
      CaseResult outcome = runner.run(spec, field, left_out, clock, recorder);
      const auto work = field.work.find(describe_shape(spec));
      const auto ceiling = ceiling_for(spec, run.machine, ceilings);
      if (spec.task == "forward" && work != field.work.end() && ceiling) {
        place_on_roofline(outcome, work->second, *ceiling);
      }
      recorder.end_case(outcome);
      if (!outcome.complete) throw Interrupted();
      if (const auto next = add_next_trial(run, spec, store)) waiting.push_front(*next);
      if (on_finish) on_finish(position);
    }
  } catch (const Interrupted&) {
    session.interrupted = true;
  } catch (const std::exception& error) {
    session.error = error.what();
  }
}

}  // namespace mlrace
