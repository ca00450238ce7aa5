#include "run/cases.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "analysis/batch_search.hpp"
#include "analysis/cost.hpp"
#include "analysis/roofline.hpp"
#include "plan/api_keys.hpp"
#include "process/signals.hpp"
#include "run/case_runner.hpp"
#include "run/recorder.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// A model without a sequence has one case where the plan had one for each length.
void fit_cases(Plan& plan, const Model& model, const Signature& signature, Progress& progress) {
  bool ignores_seq = false;
  for (Case& spec : plan.cases) {
    if (spec.model != model.name) continue;
    const std::optional<int> asked = spec.seq;
    spec = make_workload(spec.task)->fit_case(spec, signature);
    if (const auto& graph = signature.graph) {
      spec.precision = graph->precision;
      if (plan.default_batch) {
        spec.batch = graph->fixed_batch.value_or(graph->example_batch.value_or(spec.batch));
      }
    }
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

std::optional<EarlierRace> earlier_race_at(std::size_t position, const Run& run,
                                           const Store& store) {
  if (!run.has_finished(position)) return std::nullopt;
  return EarlierRace{run.cases.at(position), store.samples_of(run.id, position)};
}

bool reads_all_weights(const PreparedModel& prepared) {
  const auto decoder = prepared.checkpoint ? prepared.checkpoint->signature.decoder : std::nullopt;
  return decoder && !decoder->has_experts;
}

// The first of the waiting cases, as long as they differ from `spec` only in shape.
std::vector<Case> next_shapes(const Case& spec, const std::deque<std::size_t>& waiting,
                              const Run& run) {
  constexpr std::size_t kMost = 64;
  std::vector<Case> shapes;
  for (const std::size_t position : waiting) {
    const Case& next = run.plan.cases[position];
    if (shapes.size() == kMost || !differ_only_in_shape(spec, next)) break;
    shapes.push_back(next);
  }
  return shapes;
}

CaseOrder order_for(const Case& spec, const Run& run, std::optional<Seconds> budget,
                    const std::optional<EarlierRace>& earlier) {
  CaseOrder order{spec, run.plan.rules};
  if (budget) order.rules.budget = budget;
  if (!earlier) {
    if (run.plan.seeks_largest_batch)
      order.left_out = BatchSearch(run, spec).settled_at(spec.batch);
    return order;
  }
  order.earlier = &*earlier;
  // The user now asks for it to be settled, which a plan's short race may not allow.
  order.rules.max_rounds = std::max(order.rules.max_rounds, Rules{}.max_rounds);
  order.rules.max_launches = std::max(order.rules.max_launches, Rules{}.max_launches);
  order.left_out = run.plan.contender_names();
  for (const Result& result : earlier->outcome.results) std::erase(order.left_out, result.name);
  return order;
}

}  // namespace

Positions unfinished_cases(const Run& run) { return cases_to_measure(run, std::nullopt); }

Positions cases_to_measure(const Run& run, std::optional<Seconds> further_budget) {
  Positions positions = racing_order(run.plan.cases);
  std::erase_if(positions, [&](std::size_t position) {
    return run.has_finished(position) && !(further_budget && run.cases.at(position).can_go_on());
  });
  return positions;
}

PreparedModels provision(Run& run, const Positions& positions, CaseList cases,
                         const SetupContext& setup) {
  Provisioner provisioner(setup);
  guard_api_keys(run.plan);  // A fault is reported before anything is stored.
  if (auto& data = run.plan.data) data->revision = provisioner.fetch(*data).revision;
  if (run.plan.models.empty()) return {{std::nullopt, provisioner.provide()}};
  std::vector<std::pair<const Model*, ModelFiles>> fetched;
  for (Model& model : run.plan.models) {
    const auto is_of_it = [&](std::size_t position) {
      return run.plan.cases[position].model == model.name;
    };
    if (std::ranges::none_of(positions, is_of_it)) continue;
    const ModelFiles files = provisioner.fetch(model);
    model.revision = files.revision;
    fetched.emplace_back(&model, files);
  }
  const auto ceilings = load_ceilings(setup.paths.ceilings);
  PreparedModels prepared_models;
  for (const auto& [model, files] : fetched) {
    const auto fit = [&, &model = model](const Signature& signature) {
      if (cases == CaseList::open) fit_cases(run.plan, *model, signature, setup.progress);
    };
    PreparedModel& prepared = prepared_models[model->name] =
        provisioner.provide(*model, files, fit);
    for (const Case& spec : run.plan.cases_of(model->name)) {
      if (ceiling_for(spec, run.machine, ceilings)) provisioner.count(spec, prepared);
    }
  }
  return prepared_models;
}

void race_cases(RunOutcome& ended, const Agenda& agenda, const PreparedModels& prepared_models,
                const SetupContext& setup, const Topology& topology, Store& store,
                const std::function<void(std::size_t)>& on_finish) {
  Run& run = ended.run;
  const SystemClock clock;
  const Positions& positions = agenda.positions;
  Recorder recorder(run, positions, store, setup.progress, clock);
  WorkerPool own_workers(setup.launcher, setup.host_memory, setup.plan.timeout, setup.progress);
  CaseRunner runner(setup, topology, agenda.workers == nullptr ? own_workers : *agenda.workers);
  const auto ceilings = load_ceilings(setup.paths.ceilings);
  try {
    for (std::deque waiting(positions.begin(), positions.end()); !waiting.empty();) {
      const std::size_t position = waiting.front();
      waiting.pop_front();
      throw_if_interrupted();
      const Case spec = run.plan.cases[position];
      const auto earlier = earlier_race_at(position, run, store);
      recorder.begin_case(position);
      const PreparedModel& prepared = prepared_models.at(spec.model);
      CaseResult outcome =
          runner.run(order_for(spec, run, agenda.budget, earlier), prepared, clock, recorder);
      // The earlier verdict stands, and the new samples count when the race next goes on.
      if (earlier && !outcome.complete) throw Interrupted();
      const auto work = prepared.work.find(describe_shape(spec));
      const auto ceiling = ceiling_for(spec, run.machine, ceilings);
      if (traits_of(spec.task).has_roofline && work != prepared.work.end() && ceiling) {
        place_on_roofline(outcome, work->second, *ceiling);
      }
      if (ceiling && reads_all_weights(prepared)) place_decoding_on_roofline(outcome, *ceiling);
      if (run.plan.price) apply_price(outcome, *run.plan.price);
      recorder.end_case(outcome);
      if (!outcome.complete) throw Interrupted();
      if (const auto next = earlier ? std::nullopt : add_next_trial(run, spec, store))
        waiting.push_front(*next);
      if (on_finish) on_finish(position);
      runner.compile_ahead(outcome, next_shapes(spec, waiting, run), run.plan.rules, prepared);
    }
  } catch (const Interrupted&) {
    ended.interrupted = true;
  } catch (const std::exception& error) {
    ended.error = error.what();
  }
}

}  // namespace mlrace
