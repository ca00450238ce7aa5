#include "tune/recipe_tuner.hpp"

#include <algorithm>

#include "machine/kernel_files.hpp"
#include "plan/contenders.hpp"
#include "plan/planner.hpp"
#include "provision/scratch.hpp"
#include "run/timing_lock.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tune/draft_folder.hpp"
#include "tune/framework_search.hpp"
#include "tune/recipe_text.hpp"
#include "tune/tuning_plan.hpp"

namespace mlrace {
namespace {

constexpr Seconds kUsualWallTime = std::chrono::minutes(10);
constexpr const char* kRecipeFile = "recipe.py";

Strings stacks_with_recipes(const Catalogue& catalogue, const Case& step, bool only_default) {
  Strings names;
  for (const Stack& stack : catalogue.stacks) {
    if (contains(stack.recipes.tasks, step.task) && contains(stack.devices, step.device.type) &&
        (stack.recipes.is_default || !only_default))
      names.push_back(stack.name);
  }
  return names;
}

void check_contenders(const Plan& plan, const Catalogue& catalogue) {
  const Case& spec = plan.cases.at(0);
  const Strings able = stacks_with_recipes(catalogue, spec, /*only_default=*/false);
  for (const Contender& contender : plan.contenders) {
    if (!contains(able, contender.stack)) {
      throw InputError("a recipe for --task {} on {} cannot hold {}; choose from {}",
                       spec.task.name(), spec.device.type.name(), contender.name, enumerate(able));
    }
    if (std::ranges::count(plan.contenders, contender.stack, &Contender::stack) > 1)
      throw InputError("tune varies each stack by itself; name {} once", contender.stack);
  }
}

Plan plan_recipe(Options options, const Topology& topology, const Catalogue& catalogue) {
  const Case step = step_in(options);
  if (!options.has(option::kStack) || asks_for_all_stacks(options)) {
    const Strings stacks = stacks_with_recipes(catalogue, step, !asks_for_all_stacks(options));
    if (stacks.empty()) throw InputError("tune has no recipe for --task {}", step.task.name());
    options.set(option::kStack, stacks);
  }
  Plan plan = plan_one_case(std::move(options), topology, catalogue);
  check_contenders(plan, catalogue);
  return plan;
}

// Gets each stack ready, has them searched, and writes and checks the winner's recipe.
class RecipeTuner {
 public:
  RecipeTuner(Plan plan, const Topology& topology, const std::string& command,
              const Context& context, TuneProgress& progress)
      : plan_(std::move(plan)),
        context_(context),
        cache_(context.paths.cache, context.progress),
        setup_{plan_,
               context.catalogue,
               context.paths,
               cache_,
               context.progress,
               *context.launcher,
               topology.machine.gpus},
        tuning_{.max_drop = plan_.rules.max_drop},
        stages_({setup_, prepared_, topology, command, context, progress}, tuning_) {}

  Tuning tune(const Path& folder) {
    const Checkpoint checkpoint = provide();
    RecipeText text(plan_.models[0], files_, checkpoint, setup_);
    const Techniques techniques(plan_, context_.catalogue, checkpoint.signature.recipe,
                                read_kernel_file("/proc/cpuinfo"));
    std::size_t& lossy = prepared_.grading.candidates.emplace();
    for (const Contender& contender : plan_.contenders) {
      for (const Technique& technique : techniques.of(contender))
        lossy += technique.variation.precision ? 1 : 0;
    }
    if (lossy == 0 && !traits_of(plan_.cases[0].task).changes_weights && !plan_.rules.max_drop &&
        !plan_.rules.max_error) {
      tuning_.advice = fmt::format("It stayed in fp32. To try lower precisions, add {}.",
                                   plan_.data ? "--max-drop 1%" : "--max-error 0.05");
    }
    stages_.setting().progress.enter(leg::kSearching);
    FrameworkSearch search(stages_, techniques, plan_.rules.budget.value_or(kUsualWallTime),
                           tuning_);
    if (const auto winner = search.run(starts(text))) hand_over(*winner, text, search, folder);
    return tuning_;
  }

 private:
  Checkpoint provide() {
    const TimingLock timing_lock(context_);
    Provisioner provisioner(setup_);
    Model& model = plan_.models.at(0);
    Case& spec = plan_.cases.at(0);
    if (auto& data = plan_.data) data->revision = provisioner.fetch(*data).revision;
    files_ = provisioner.fetch(model);
    model.revision = files_.revision;
    prepared_ = provisioner.provide(model, files_, [&](const Signature& signature) {
      spec = make_workload(spec.task)->fit_case(spec, signature);
    });
    prepared_.shortened = nullptr;
    prepared_.grading.most_batches = most_batches_for(spec);
    if (!prepared_.checkpoint)
      throw Error("{}", std::get<Failure>(prepared_.worker(spec, 0)).what());
    return *prepared_.checkpoint;
  }

  // Those that run the model, and whose recipe can load it. That is found out before the search.
  Candidates starts(RecipeText& text) {
    const TimingLock timing_lock(context_);
    const Scratch scratch(context_.paths.scratch);
    const Case& spec = plan_.cases[0];
    Strings able_adapters;
    Candidates candidates;
    for (std::size_t index = 0; const Contender& contender : plan_.contenders) try {
        const WorkerOrFailure& provided = prepared_.worker(spec, index++);
        if (const auto* failure = std::get_if<Failure>(&provided)) throw Failure(*failure);
        const auto& worker = std::get<WorkerSpec>(provided);
        if (!contains(able_adapters, worker.adapter)) text.of(worker, spec, scratch.folder());
        able_adapters.push_back(worker.adapter);
        candidates.push_back({contender, worker, contender.name});
      } catch (const Failure& failure) {
        tuning_.excluded.push_back(failed_result(contender, failure.status(), failure.what()));
      }
    return candidates;
  }

  // It is checked where it will lie, so that its compile cache is there too.
  void hand_over(const Candidate& winner, RecipeText& text, FrameworkSearch& search,
                 const Path& folder) {
    context_.progress.stage("Writing the recipe");
    std::filesystem::create_directories(folder);
    const Path draft = folder / "recipe.unchecked.py";
    const std::string written =
        text.of(winner.worker, as_run_by(winner.contender, plan_.cases[0]), folder);
    write_file(draft, written);
    Candidates own = stages_.set_up({{.name = kRecipeFile,
                                      .stack = std::string(Catalogue::kScript),
                                      .script = draft,
                                      .python = winner.worker.command.arguments.front(),
                                      .precision = winner.contender.precision}},
                                    "");
    own.at(0).worker.first_calls = winner.worker.first_calls;
    tuning_.fault = search.confirm(own[0]);
    if (tuning_.fault) return;

    const Path file = folder / kRecipeFile;
    // Its user may have edited it.
    if (exists(file) && read_text_file(file) != written)
      std::filesystem::rename(file, folder / "recipe.previous.py");
    std::filesystem::rename(draft, file);
    if (tuning_.recipe) tuning_.recipe->file = file;
  }

  Plan plan_;
  const Context& context_;
  Cache cache_;
  SetupContext setup_;
  ModelFiles files_;
  PreparedModel prepared_;
  Tuning tuning_;
  Stages stages_;
};

}  // namespace

Tuning tune_recipe(const Options& options, const Path& folder, const std::string& command,
                   const Context& context, TuneProgress& progress) {
  Topology topology = Topology::detect();
  Plan plan = plan_recipe(options, topology, context.catalogue);
  topology.find_cards_for(plan.cases);
  require_writable_folder(folder);
  return RecipeTuner(std::move(plan), topology, command, context, progress).tune(folder);
}

std::vector<Leg> legs_of_recipe(const Options& options) {
  const Seconds budget = options.duration(option::kBudget).value_or(kUsualWallTime);
  return {leg::kPreparing, {leg::kSearching.title, budget, /*is_bounded=*/true}};
}

}  // namespace mlrace
