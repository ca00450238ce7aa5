#include "tune/tune.hpp"

#include <algorithm>

#include "analysis/roofline.hpp"
#include "domain/failure.hpp"
#include "models/table.hpp"
#include "provision/scratch.hpp"
#include "run/timing_lock.hpp"
#include "tasks/inputs.hpp"
#include "tasks/limits.hpp"
#include "tune/bundle_writer.hpp"
#include "tune/candidates.hpp"
#include "tune/guess_search.hpp"
#include "tune/packager.hpp"
#include "tune/products.hpp"
#include "tune/recipe_tuner.hpp"
#include "tune/search.hpp"
#include "tune/server_files.hpp"
#include "tune/server_search.hpp"
#include "tune/text_check.hpp"
#include "tune/tuning_plan.hpp"
#include "tune/whole_run.hpp"

namespace mlrace {
namespace {

// Gets the starting candidates ready, has them searched, and bundles the winner.
class Tuner {
 public:
  Tuner(Plan plan, const Options& options, const Topology& topology, const Context& context,
        TuneProgress& progress)
      : plan_(std::move(plan)),
        options_(options),
        topology_(topology),
        context_(context),
        progress_(progress),
        cache_(context.paths.cache, context.progress),
        rehearsals_(context.paths.scratch),
        setup_{plan_,
               context.catalogue,
               context.paths,
               cache_,
               context.progress,
               *context.launcher,
               topology.machine.gpus},
        packager_(make_packager(plan_.cases.at(0).task)),
        tuning_{.goal = goal_in(options), .max_drop = plan_.rules.max_drop} {
    setup_.ships = true;
  }

  Tuning tune(const Path& folder, const std::string& command) {
    provide();
    const bool serves = tuning_.goal == Goal::serve;
    if (serves && prepared_.checkpoint && packager_->texts_to_serve().empty())
      throw InputError("--goal serve is for a model that embeds, reranks or classifies texts");
    const Candidates candidates = starts();
    if (packager_->rehearses()) rehearse(candidates);
    const Stages::Setting setting{setup_, prepared_, topology_, command, context_, progress_};
    std::optional<Candidate> winner = Search(setting, *packager_, tuning_).run(candidates);
    if (!winner) return tuning_;
    if (serves) fit_server(*winner, setting);
    fit_guesses(*winner);
    ship(*winner, folder);
    return tuning_;
  }

 private:
  // Exports every graph, and a whole model's processor.
  void provide() {
    const TimingLock timing_lock(context_);
    Provisioner provisioner(setup_);
    Model& model = plan_.models.at(0);
    Case& spec = plan_.cases.at(0);
    if (auto& data = plan_.data) data->revision = provisioner.fetch(*data).revision;
    const ModelFiles files = provisioner.fetch(model);
    model.revision = files.revision;
    const auto fit = [&](const Signature& signature) {
      spec = fit_to_inputs(spec, signature.recipe);
      packager_->check_model(signature, spec);
      if (plan_.data && source_of(model).traits().is_traced)
        plan_.contenders = on_lean_graphs(plan_.contenders, context_.catalogue, signature, spec);
    };
    prepared_ = provisioner.provide(model, files, fit, {{spec.task, packager_->workload()}});
    if (prepared_.checkpoint) tuning_.reference = prepared_.checkpoint->reference_stack;
    prepared_.grading = {
        .candidates = count_lossy_candidates(plan_, context_.catalogue, *packager_),
        .most_batches = most_batches_for(spec)};
    if (ceiling_for(spec, topology_.machine, load_ceilings(context_.paths.ceilings)))
      provisioner.count(spec, prepared_);
    packager_->prepare(prepared_, setup_, tuning_);
  }

  // Those that are worth racing.
  Candidates starts() {
    const Scratch scratch(context_.paths.scratch);
    std::optional<TextCheck> check;
    Candidates candidates;
    for (std::size_t index = 0; index < plan_.contenders.size(); ++index) {
      const Contender& candidate = plan_.contenders[index];
      try {
        const WorkerOrFailure& provided = prepared_.worker(plan_.cases[0], index);
        if (const auto* failure = std::get_if<Failure>(&provided)) throw Failure(*failure);
        check_texts(candidate, std::get<WorkerSpec>(provided), scratch.folder(), check);
        candidates.push_back({candidate, std::get<WorkerSpec>(provided), candidate.name});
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
    if (candidate.precision == Precision::fp32 || !packager_->compares_reduced_outputs() ||
        std::ssize(model.recipe.texts) <= spec.batch)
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

  [[nodiscard]] BundleParts parts_of(const Candidate& candidate, const Checkpoint& checkpoint,
                                     const Path& tokenizer) const {
    return {context_.catalogue.stack(candidate.contender.stack),
            candidate.worker,
            checkpoint,
            tokenizer,
            as_run_by(candidate.contender, plan_.cases[0]),
            topology_.machine.architecture,
            tuning_.result.latency_ms.median.value_or(0),
            tuning_.result.versions,
            *packager_};
  }

  // The fault may be one runtime's, so any that passes will do.
  void rehearse(const Candidates& candidates) {
    context_.progress.stage("Checking a first bundle against " + tuning_.library);
    const TimingLock timing_lock(context_);
    const Scratch no_tokenizer(context_.paths.scratch);
    std::optional<std::string> fault;
    for (const Candidate& candidate : candidates) try {
        if (!prepared_.checkpoint || candidate.contender.precision != Precision::fp32) continue;
        const Path folder = rehearsals_.folder() / std::to_string(&candidate - candidates.data());
        fill_bundle(parts_of(candidate, *prepared_.checkpoint, no_tokenizer.folder()), folder);
        packager_->check_rehearsal(folder);
        return;
      } catch (const Failure& failure) {
        fault = fault.value_or(failure.what());
      }
    if (fault)
      throw Error("no bundle of {} would answer as its library does: {}", plan_.models[0].name,
                  *fault);
  }

  void fit_server(Candidate& winner, const Stages::Setting& setting) {
    if (!prepared_.checkpoint) return;
    const Scratch no_tokenizer(context_.paths.scratch);
    const Scratch bundles(context_.paths.scratch);
    const Path own = bundles.folder() / "winner";
    fill_bundle(parts_of(winner, *prepared_.checkpoint, no_tokenizer.folder()), own);
    const Manifest best =
        search_server_settings(own, packager_->texts_to_serve(), options_, setting, tuning_);
    winner.worker.options = best.options;
    winner.contender.threads = best.threads;
    batch_tokens_ = best.batch_tokens;
  }

  // A race repeats one prompt of a fixed length, so only whole answers show what guesses gain.
  void fit_guesses(Candidate& winner) {
    const Stack& stack = context_.catalogue.stack(winner.contender.stack);
    const std::optional<Path> draft = draft_in(options_);
    if (draft && !stack.options.contains("draft"))
      tuning_.rejected_guesses.push_back({"guesses by draft", stack.name + " takes no draft"});
    const auto guesses = guesses_for(stack, winner.contender, draft);
    if (guesses.empty() || plan_.texts.empty() || !prepared_.checkpoint) return;
    progress_.stage("Trying guesses on your prompts");
    const TimingLock timing_lock(context_);
    const Scratch no_tokenizer(context_.paths.scratch);
    const Path own = rehearsals_.folder() / "winner";
    fill_bundle(parts_of(winner, *prepared_.checkpoint, no_tokenizer.folder()), own);
    for (const auto& option : search_guesses(own, guesses, plan_.texts, tuning_)) {
      winner.worker.options.insert(option);
      winner.contender.options.insert(option);
    }
    tuning_.winner = winner.contender;
  }

  void ship(const Candidate& winner, const Path& folder) {
    if (!prepared_.checkpoint) return;
    progress_.enter(leg::kShipping);
    progress_.stage("Writing the bundle");
    const Run& last = tuning_.stages.back().run;

    const TimingLock timing_lock(context_);
    const Scratch tokenizer(context_.paths.scratch);
    try {
      save_tokenizer(*prepared_.checkpoint, tokenizer.folder(), setup_);
      BundleParts parts = parts_of(winner, *prepared_.checkpoint, tokenizer.folder());
      parts.batch_tokens = batch_tokens_;
      if (options_.has(kWithServerOption)) parts.server = context_.paths.libexec / "mlrace-serve";
      write_bundle(parts, folder, [&](const Path& draft) {
        packager_->check_draft(draft, parts, prepared_, setup_, tuning_);
        return about(last);
      });
      tuning_.bundle = folder;
    } catch (const Failure& failure) {
      tuning_.fault = failure.what();
    }
  }

  [[nodiscard]] Json about(const Run& last) const {
    const Model& model = plan_.models[0];
    const bool is_on_hub = model.origin == ModelOrigin::hub;
    return {{"model", is_on_hub ? model.location : Path(model.location).filename().string()},
            {"revision", model.revision},
            {"weights", name_of(model.weights)},
            {"error", tuning_.error_of(tuning_.result)},
            {"speedup", tuning_.speedup.low > 1 ? tuning_.speedup.value : Figure()},
            {"peak_rss_mib", tuning_.result.peak_rss_mib},
            {"cpu", last.machine.cpu},
            {"versions", tuning_.result.versions},
            {"mlrace_version", last.mlrace_version}};
  }

  Plan plan_;
  const Options& options_;
  const Topology& topology_;
  const Context& context_;
  TuneProgress& progress_;
  Cache cache_;
  // They stay, as OpenVINO looks for its plugins beside the first copy that a process has loaded.
  Scratch rehearsals_;
  SetupContext setup_;
  PreparedModel prepared_;
  std::unique_ptr<Packager> packager_;
  Tuning tuning_;
  std::size_t batch_tokens_ = 0;
};

Tuning tune_bundle(const Options& options, const Path& folder, const std::string& command,
                   const Context& context, TuneProgress& progress) {
  Topology topology = Topology::detect();
  Plan plan = plan_tuning(options, topology, context.catalogue);
  if (options.has(kWithServerOption) && plan.cases.at(0).new_tokens)
    throw InputError("a language model is served by llama-server; drop --with-server");
  if (draft_in(options) && (plan.texts.empty() || !plan.cases.at(0).new_tokens))
    throw InputError("--draft is tried on your prompts; add --task generate and --inputs");
  check_slo(options);
  topology.find_cards_for(plan.cases);
  require_room_for_bundle(folder);
  return Tuner(std::move(plan), options, topology, context, progress).tune(folder, command);
}

std::vector<Leg> legs_of(const Products& products, const Options& options) {
  std::vector<Leg> legs = products.recipe ? legs_of_recipe(*products.recipe) : std::vector<Leg>();
  if (!products.bundle) return legs;
  legs.insert(legs.end(), {leg::kPreparing, leg::kSearching, leg::kRefining, leg::kConfirming});
  if (goal_in(options) == Goal::serve) legs.push_back(leg::kServing);
  legs.push_back(leg::kShipping);
  return legs;
}

Tuning make(const Products& products, const Path& folder, const std::string& command,
            const Context& context, TuneProgress& progress) {
  const auto& [recipe, bundle] = products;
  if (!recipe) return tune_bundle(bundle.value_or(Options()), folder, command, context, progress);
  Tuning tuning = tune_recipe(*recipe, folder, command, context, progress);
  if (!bundle) return tuning;
  // The recipe stands, whatever becomes of the bundle.
  Tuning& beside = tuning.beside.emplace_back();
  progress.enter(leg::kPreparing);
  try {
    beside = tune_bundle(*bundle, folder / "bundle", command, context, progress);
  } catch (const Error& error) {
    beside.fault = error.what();
  }
  return tuning;
}

}  // namespace

Tuning tune(const Options& options, const Path& folder, const std::string& command,
            const Context& context) {
  const Products products = products_asked_for(options, context.catalogue);
  if (!products.bundle && options.has(kWithServerOption))
    throw InputError("a recipe has no server; drop --with-server");
  if (!products.bundle && options.has(kDraftOption))
    throw InputError("a recipe has no draft model; drop --draft");
  if (products.recipe && goal_in(options) == Goal::serve)
    throw InputError("--goal serve is for a bundle on the CPU, and this would give a recipe");
  Store store(context.paths.store);
  // The stages are races of their own, which nobody else needs to see.
  const Scratch stages(context.paths.scratch);
  TuneProgress progress(context.progress, legs_of(products, options));
  Context own{context.paths, context.catalogue, progress, context.launcher};
  own.paths.store = stages.folder() / "stages.db";

  Tuning tuning = make(products, folder, command, own, progress);
  progress.show_changed_answers(tuning.result.name);
  tuning.run = whole_run(tuning, Store(own.paths.store));
  try {
    if (!tuning.run.cases.empty() && store.add_whole_run(tuning.run)) return tuning;
  } catch (const Error& error) {
    context.progress.note(fmt::format("The races are not stored: {}", error.what()));
  }
  tuning.run.id.clear();
  return tuning;
}

}  // namespace mlrace
