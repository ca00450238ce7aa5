#include "app/recipe.hpp"

#include <algorithm>

#include "run/provisioner.hpp"
#include "run/timing_lock.hpp"
#include "store/store.hpp"
#include "tune/recipe_text.hpp"

namespace mlrace {
namespace {

// The shapes of one step make the same recipe, but for its example.
const CaseResult& case_for(const Run& run, std::optional<std::size_t> position) {
  if (run.cases.empty()) throw InputError("run {} has no results", run.id);
  if (position && run.cases.contains(*position)) return run.cases.at(*position);
  const CaseResult& last = run.cases.rbegin()->second;
  const auto is_alike = [&](const auto& one) {
    return differ_only_in_shape(one.second.spec, last.spec);
  };
  if (!position && std::ranges::all_of(run.cases, is_alike)) return last;
  Strings cases;
  for (const auto& [own, outcome] : run.cases) {
    cases.push_back(fmt::format("{} ({}, {}, {})", own + 1, describe(outcome.spec),
                                outcome.spec.task.name(), outcome.spec.precision.name()));
  }
  constexpr std::size_t kLongest = 400;
  throw InputError("choose one of the cases of run {} with --case: {}", run.id,
                   shorten(enumerate(cases, "or"), kLongest));
}

// A result that was not checked, or was wrong, is nothing to hand over.
Contender contender_for(const Run& run, const CaseResult& outcome,
                        const std::optional<std::string>& asked, const Catalogue& catalogue) {
  const auto has_recipe = [&](const Result& result) {
    return contains(catalogue.stack(result.stack).recipes.tasks, outcome.spec.task);
  };
  std::vector<Result> able;
  std::ranges::copy_if(outcome.results, std::back_inserter(able), [&](const Result& result) {
    return result.status == Status::ok && has_recipe(result);
  });
  std::ranges::stable_sort(able, {}, [](const Result& one) { return one.latency_ms.median; });
  Strings names;
  for (const Result& result : outcome.results) names.push_back(result.name);
  std::string name = able.empty() ? "" : able.front().name;
  if (const auto& choice = outcome.verdict.choice;
      choice && std::ranges::count(able, choice->name, &Result::name) > 0)
    name = choice->name;
  name = asked.value_or(name);
  if (name.empty()) throw InputError("no contender of run {} that ran has a recipe", run.id);
  if (!contains(names, name))
    throw InputError("run {} has no contender '{}'; {}", run.id, name, suggest(name, names));

  const Result& result = outcome.result_of(name);
  if (!has_recipe(result)) {
    const bool ships = catalogue.stack(result.stack).native.has_value();
    throw InputError("mlrace writes no recipe for {} in --task {}{}", name,
                     outcome.spec.task.name(), ships ? "; mlrace tune makes a bundle of it" : "");
  }
  if (result.status != Status::ok) {
    throw InputError("{} ended as {}, so it has no recipe: {}", name, name_of(result.status),
                     result.reason.value_or(""));
  }
  return *std::ranges::find(run.plan.contenders, name, &Contender::name);
}

}  // namespace

std::string recipe_of_run(const RecipeChoice& choice, const std::optional<Path>& folder,
                          const Context& context) {
  const Run run = Store(context.paths.store).load(choice.run);
  if (run.imported) throw InputError("run {} was imported, so its model is not here", run.id);
  const CaseResult& outcome = case_for(run, choice.position);
  const Contender contender = contender_for(run, outcome, choice.contender, context.catalogue);
  const Case spec = as_run_by(contender, outcome.spec);

  // The recipe does not depend on the user's examples, which may be gone.
  Plan plan = run.plan;
  plan.contenders = {contender};
  plan.cases = {spec};
  plan.data.reset();
  plan.texts.clear();
  plan.default_stacks = false;
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{plan,
                           context.catalogue,
                           context.paths,
                           cache,
                           context.progress,
                           *context.launcher,
                           run.machine.gpus};
  const TimingLock timing_lock(context);
  Provisioner provisioner(setup);
  const Model& model = *std::ranges::find(plan.models, spec.model, &Model::name);
  const ModelFiles files = provisioner.fetch(model);
  const PreparedModel prepared = provisioner.provide(model, files);
  const WorkerOrFailure& worker = prepared.worker(spec, 0);
  if (const auto* failure = std::get_if<Failure>(&worker)) throw Failure(*failure);
  if (!prepared.checkpoint) throw Error("{} could not be prepared", model.name);
  context.progress.stage("Writing the recipe of " + contender.name);
  return RecipeText(model, files, *prepared.checkpoint, setup)
      .of(std::get<WorkerSpec>(worker), spec, folder);
}

}  // namespace mlrace
