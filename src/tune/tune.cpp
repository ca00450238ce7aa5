#include "tune/tune.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/roofline.hpp"
#include "domain/failure.hpp"
#include "models/table.hpp"
#include "plan/contenders.hpp"
#include "plan/planner.hpp"
#include "plan/run_options.hpp"
#include "provision/scratch.hpp"
#include "run/local_run.hpp"
#include "run/timing_lock.hpp"
#include "support/names.hpp"
#include "tasks/inputs.hpp"
#include "tasks/limits.hpp"
#include "tune/bundle_writer.hpp"
#include "tune/candidates.hpp"
#include "tune/text_check.hpp"

namespace mlrace {
namespace {

// A contender in one of the stages.
struct Candidate {
  Contender contender;
  // The position in the plan of the starting candidate whose graph it runs. Empty for PyTorch,
  // which is only there to be compared with.
  std::optional<std::size_t> start;
};

using Candidates = std::vector<Candidate>;

// The first two go on to the next stage.
Candidates best_two(Candidates ranked) {
  ranked.resize(std::min<std::size_t>(ranked.size(), 2));
  return ranked;
}

constexpr Seconds kDefaultBudget{120};

// A stage's title, and its share of the budget. Rounds are capped too, since small steps would
// otherwise spend it all on gaps that do not matter.
struct StageLimits {
  std::string_view title;
  double share = 0;
  int most_rounds = 0;
  int least_rounds = 0;
};
constexpr StageLimits kSearch{"Runtimes, graphs and precisions", 0.4, 40};
constexpr StageLimits kRefinement{"Settings and threads", 0.25, 60};
constexpr StageLimits kConfirmation{"Confirmation, on fresh launches and rounds", 0.35, 80, 30};

Plan plan_for(Options options, const Topology& topology, const Catalogue& catalogue) {
  const auto max_error = options.fraction(option::kMaxError);
  options.erase(option::kMaxError);
  if (!options.has(option::kStack) || asks_for_all_stacks(options))
    options.set(option::kStack, shippable_stacks(catalogue));
  Plan plan =
      make_plan(options, catalogue, {topology.default_threads, topology.machine.logical_cpus});
  if (plan.cases.size() > 1 || plan.seeks_largest_batch) {
    throw InputError(
        "a bundle is tuned for one shape; give one --batch, one --seq and one --threads");
  }
  if (source_of(plan.models.at(0)).traits().is_finished_graph) {
    throw InputError("{} is a finished graph; tune the checkpoint that it came from",
                     plan.models[0].name);
  }
  plan.contenders = starting_candidates(plan.contenders, catalogue, max_error > 0);
  plan.rules.max_error = max_error;
  plan.rules.max_launches = 1;
  return plan;
}

// Those that were timed, the fastest first.
std::vector<Result> ranking_of(const CaseResult& outcome) {
  std::vector<Result> results = outcome.results;
  std::erase_if(results, [](const Result& result) { return result.status != Status::ok; });
  std::ranges::stable_sort(
      results, {}, [](const Result& result) { return result.ratio.value.value_or(HUGE_VAL); });
  return results;
}

Estimate speedup_of(const Result& winner, const Result& baseline) {
  if (winner.ratio.value <= baseline.ratio.value) return baseline.ratio;  // The winner leads.
  const auto inverse = [](Figure ratio) { return ratio ? Figure(1 / *ratio) : ratio; };
  return {inverse(winner.ratio.value), inverse(winner.ratio.high), inverse(winner.ratio.low)};
}

// Searches in three races, each among the best of the one before, and bundles the winner.
class Tuner {
 public:
  Tuner(Plan plan, const Topology& topology, const std::string& command, const Context& context)
      : plan_(std::move(plan)),
        topology_(topology),
        command_(command),
        context_(context),
        cache_(context.paths.cache, context.progress),
        setup_{plan_, context.catalogue, context.paths, cache_, context.progress} {
    setup_.ships_tokenizer = true;
  }

  Tuning tune(const Path& folder) {
    Candidates ranked = race(kSearch, prepare());
    if (ranked.empty()) return tuning_;

    const Candidate leader = ranked.front();
    Candidates refined = best_two(ranked);
    for (const Contender& neighbour :
         neighbours_of(leader.contender, context_.catalogue, plan_.cases[0].threads)) {
      refined.push_back({neighbour, leader.start});
    }
    ranked = race(kRefinement, refined);
    if (ranked.empty()) return tuning_;

    Candidates finalists = best_two(ranked);
    finalists.push_back({{.name = "torch", .stack = std::string(Catalogue::kReference)}});
    ranked = race(kConfirmation, finalists);
    std::erase_if(ranked, [](const Candidate& candidate) { return !candidate.start; });
    if (ranked.empty()) return tuning_;

    choose(ranked.front().contender);
    ship(ranked.front(), folder);
    return tuning_;
  }

 private:
  // Exports every graph, and returns the candidates that are worth racing.
  Candidates prepare() {
    const TimingLock timing_lock(context_);
    {
      Provisioner provisioner(setup_);
      Model& model = plan_.models.at(0);
      files_ = provisioner.fetch(model);
      model.revision = files_.revision;
      prepared_ = provisioner.provide(model, files_);
      Case& spec = plan_.cases[0];
      if (prepared_.checkpoint) spec = fit_to_inputs(spec, prepared_.checkpoint->signature.recipe);
      if (ceiling_for(spec, topology_.machine, load_ceilings(context_.paths.ceilings))) {
        provisioner.count(spec, prepared_);
      }
    }
    const Scratch scratch(context_.paths.scratch);
    std::optional<TextCheck> check;
    Candidates candidates;
    for (std::size_t index = 0; index < plan_.contenders.size(); ++index) {
      const Contender& candidate = plan_.contenders[index];
      try {
        const WorkerOrFailure& provided = prepared_.worker(plan_.cases[0], index);
        if (const auto* failure = std::get_if<Failure>(&provided)) throw Failure(*failure);
        check_texts(candidate, std::get<WorkerSpec>(provided), scratch.folder(), check);
        candidates.push_back({candidate, index});
      } catch (const Failure& failure) {
        tuning_.excluded.push_back(failed_result(candidate, failure.status(), failure.what()));
      }
    }
    return candidates;
  }

  // A race checks only the texts of one batch.
  void check_texts(const Contender& candidate, const WorkerSpec& worker, const Path& scratch,
                   std::optional<TextCheck>& check) {
    const Case& spec = plan_.cases[0];
    if (!prepared_.checkpoint || !prepared_.reference) return;
    if (const auto* failure = std::get_if<Failure>(&*prepared_.reference)) {
      throw Failure(failure->status(), "there is no reference to check it by: {}", failure->what());
    }
    const Signature& model = prepared_.checkpoint->signature;
    if (const auto failure = why_too_long(model, spec)) throw Failure(*failure);
    if (candidate.precision == Precision::fp32 || std::ssize(model.recipe.texts) <= spec.batch)
      return;
    context_.progress.stage("Checking " + candidate.name + " on the sample texts");
    if (!check)
      check.emplace(model.recipe, spec, std::get<WorkerSpec>(*prepared_.reference), scratch,
                    setup_);
    const double error = check->error_of(worker, as_run_by(candidate, spec));
    tuning_.errors[candidate.name] = error;
    if (!(error <= plan_.rules.max_error)) {
      throw Failure(Status::wrong_output, "its error on the texts is {:.2g}, over --max-error",
                    error);
    }
  }

  // Returns those that were timed and checked, the fastest first.
  Candidates race(const StageLimits& limits, const Candidates& entrants) {
    if (entrants.empty()) return {};
    Plan plan = plan_;
    plan.contenders.clear();
    for (const Candidate& entrant : entrants) plan.contenders.push_back(entrant.contender);
    plan.rules.budget = limits.share * plan_.rules.budget.value_or(kDefaultBudget);
    plan.rules.max_rounds = limits.most_rounds;
    plan.rules.min_rounds = limits.least_rounds;
    context_.progress.note(
        fmt::format("{}: {}", limits.title, count_of(entrants.size(), "contender")));
    const PreparedModels prepared_models{{plan_.models.at(0).name, prepared_for(entrants)}};
    RunOutcome ended = run_locally(new_run(std::move(plan), command_, topology_.machine),
                                   prepared_models, topology_, context_);
    if (ended.interrupted) throw Interrupted();
    if (ended.error) throw Error("{}", *ended.error);
    const Tuning::Stage& stage =
        tuning_.stages.emplace_back(Tuning::Stage{std::string(limits.title), std::move(ended.run)});
    for (const Candidate& entrant : entrants) inherit_text_error(entrant);
    Candidates ranked;
    for (const Result& result : ranking_of(stage.outcome())) {
      if (result.agreement.state == AgreementState::unchecked) continue;
      const auto is_it = [&](const Candidate& entrant) {
        return entrant.contender.name == result.name;
      };
      ranked.push_back(*std::ranges::find_if(entrants, is_it));
    }
    return ranked;
  }

  // A setting of the runtime leaves the graph, and so its error over the texts, as it was.
  void inherit_text_error(const Candidate& candidate) {
    if (!candidate.start) return;
    const auto error = tuning_.errors.find(plan_.contenders[*candidate.start].name);
    if (error != tuning_.errors.end()) tuning_.errors[candidate.contender.name] = error->second;
  }

  [[nodiscard]] WorkerSpec worker_of(const Candidate& candidate) const {
    if (!candidate.start) return std::get<WorkerSpec>(prepared_.reference.value_or(WorkerSpec{}));
    WorkerSpec worker = std::get<WorkerSpec>(prepared_.worker(plan_.cases[0], *candidate.start));
    worker.options = candidate.contender.options;
    return worker;
  }

  [[nodiscard]] PreparedModel prepared_for(const Candidates& candidates) const {
    PreparedModel prepared = prepared_;
    std::vector<WorkerOrFailure>& workers = prepared.workers.at(prepared.kind_of(plan_.cases[0]));
    workers.clear();
    for (const Candidate& candidate : candidates) workers.emplace_back(worker_of(candidate));
    return prepared;
  }

  void choose(const Contender& winner) {
    const auto& results = tuning_.stages.back().outcome().results;
    tuning_.winner = winner;
    tuning_.result = *std::ranges::find(results, winner.name, &Result::name);
    const Result& baseline = results.back();
    if (baseline.status == Status::ok) tuning_.speedup = speedup_of(tuning_.result, baseline);
  }

  void ship(const Candidate& chosen, const Path& folder) {
    if (!prepared_.checkpoint) return;
    context_.progress.stage("Writing the bundle");
    const Tuning::Stage& last = tuning_.stages.back();
    const Contender& winner = chosen.contender;
    const WorkerSpec worker = worker_of(chosen);
    const Model& model = plan_.models[0];
    write_bundle(
        {context_.catalogue.stack(winner.stack), worker, *prepared_.checkpoint, files_,
         as_run_by(winner, last.outcome().spec), last.run.machine.architecture,
         tuning_.result.latency_ms.median.value_or(0)},
        {{"model", model.origin == ModelOrigin::hub ? model.location
                                                    : Path(model.location).filename().string()},
         {"revision", model.revision},
         {"weights", name_of(model.weights)},
         {"error", tuning_.error_of(tuning_.result)},
         {"speedup", tuning_.speedup.value},
         {"peak_rss_mib", tuning_.result.peak_rss_mib},
         {"cpu", last.run.machine.cpu},
         {"versions", tuning_.result.versions},
         {"mlrace_version", last.run.mlrace_version}},
        folder);
    tuning_.bundle = folder;
  }

  Plan plan_;
  const Topology& topology_;
  const std::string& command_;
  const Context& context_;
  Cache cache_;
  SetupContext setup_;
  ModelFiles files_;
  PreparedModel prepared_;
  Tuning tuning_;
};

}  // namespace

Tuning tune(Options options, const Path& folder, const std::string& command,
            const Context& context) {
  const Topology topology = Topology::detect();
  Plan plan = plan_for(std::move(options), topology, context.catalogue);
  require_room_for_bundle(folder);
  return Tuner(std::move(plan), topology, command, context).tune(folder);
}

}  // namespace mlrace
