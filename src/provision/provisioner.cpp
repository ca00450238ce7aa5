#include "provision/provisioner.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "provision/model_files.hpp"

namespace mlrace {
namespace {

Path python_for_script(const Contender& contender) {
  if (contender.python) return *contender.python;
  if (const auto python = find_program("python3")) return *python;
  throw Failure(Status::setup_failed, "there is no python3 on PATH; name one with --python");
}

}  // namespace

std::optional<Failure> objection(const Stack& stack, const Case& spec) {
  if (!contains(stack.tasks, spec.task)) {
    return Failure(Status::unsupported, "{} runs {}, not {}", stack.name, enumerate(stack.tasks),
                   spec.task);
  }
  if (!contains(stack.precisions, spec.precision)) {
    return Failure(Status::unsupported, "{} runs in {}, not in {}", stack.name,
                   enumerate(stack.precisions), spec.precision);
  }
  return std::nullopt;
}

Field Provisioner::provide(const Model& model, const Source& source) {
  Field field;
  try {
    field = field_for(make_checkpoint(model, source, workshop_, pythons_));
  } catch (const Failure& failure) {
    field.workers.assign(workshop_.plan.contenders.size(), failure);
  }
  return field;
}

Field Provisioner::field_for(std::optional<Checkpoint> checkpoint) {
  Field field{std::move(checkpoint)};
  for (const Contender& contender : workshop_.plan.contenders) {
    field.workers.push_back(try_worker(contender, field.checkpoint));
  }
  if (!field.checkpoint) return field;
  try {
    Contender reference{.stack = std::string(Catalogue::kReference)};
    reference.python = pythons_.for_job(workshop_.catalogue.needs_of("torch"));
    field.reference = worker(reference, field.checkpoint);
  } catch (const Failure& failure) {
    field.reference = failure;
  }
  return field;
}

Provided Provisioner::try_worker(const Contender& contender,
                                 const std::optional<Checkpoint>& checkpoint) {
  try {
    check_is_wanted(workshop_.catalogue.stack(contender.stack), checkpoint);
    return worker(contender, checkpoint);
  } catch (const Failure& failure) {
    return failure;
  }
}

// Spares the user gigabytes of installs for a stack that would not run anyway.
void Provisioner::check_is_wanted(const Stack& stack,
                                  const std::optional<Checkpoint>& checkpoint) const {
  const Plan& plan = workshop_.plan;
  const auto objects = [&](const Case& spec) { return objection(stack, spec).has_value(); };
  if (const auto first = objection(stack, plan.cases.front());
      first && std::ranges::all_of(plan.cases, objects)) {
    throw Failure(*first);
  }
  if (!plan.default_stacks || !stack.needs || !checkpoint) return;
  const Strings& known = workshop_.catalogue.environments.at(stack.needs->environment).model_types;
  if (!known.empty() && !contains(known, checkpoint->model_type)) {
    throw Failure(Status::unsupported, "transformers has no {} model for {}",
                  stack.needs->environment, checkpoint->model_type);
  }
}

WorkerSpec Provisioner::worker(const Contender& contender,
                               const std::optional<Checkpoint>& checkpoint) {
  const Stack& stack = workshop_.catalogue.stack(contender.stack);
  WorkerSpec spec{.adapter = stack.adapter,
                  .mode = stack.mode,
                  .options = contender.options,
                  .seed = workshop_.plan.seed,
                  .trust_remote_code = workshop_.plan.trust_remote_code};
  if (checkpoint) spec.model_dir = checkpoint->folder;
  if (!stack.needs || !checkpoint) {
    spec.command = python_worker(python_for_script(contender), workshop_.paths);
    spec.artifact = contender.script;
    spec.reusable = false;
    return spec;
  }

  const Path python = pythons_.for_contender(contender, *stack.needs);
  if (stack.native) {
    spec.command = {{workshop_.paths.libexec / stack.native->executable}};
    spec.runtime = find_runtime(python, *stack.needs, *stack.native);
    spec.artifact = export_graph(stack.native->graph, *checkpoint);
  } else {
    spec.command = python_worker(python, workshop_.paths);
    // The frameworks key what they keep here by version and graph themselves.
    spec.compile_cache = workshop_.cache.obtain(
        {CacheKind::compiled, stack.needs->environment, {python}}, [](const Path& /*empty*/) {});
  }
  return spec;
}

Path Provisioner::find_runtime(const Path& python, const Needs& needs, const NativeWorker& native) {
  const Path stem = pythons_.locate(python, needs.modules.front()).value_or("") / native.library;
  for (const std::string& name : files_in(stem.parent_path())) {
    if (name.starts_with(stem.filename().native())) return stem.parent_path() / name;
  }
  throw Failure(Status::setup_failed, "{} has no {}; use a newer release of it",
                needs.modules.front(), stem.string());
}

Path Provisioner::export_graph(const Export& graph, const Checkpoint& checkpoint) {
  const Path python = pythons_.for_job(graph.needs);
  const auto build = [&](const Path& folder) {
    workshop_.progress.stage(fmt::format("Exporting {} to {}", checkpoint.name, graph.format));
    // No extent of 1, which an exporter would take for a constant; and no user's texts in the
    // cache.
    InputRecipe recipe = checkpoint.recipe;
    recipe.texts.clear();
    const Path example = folder / "example.safetensors";
    write_inputs(recipe, 2, std::min(8, checkpoint.max_tokens.value_or(8)), example);
    try {
      pythons_.ask(python, {{"op", "export"},
                            {"model_dir", checkpoint.folder},
                            {"trust_remote_code", workshop_.plan.trust_remote_code},
                            {"format", graph.format},
                            {"inputs", example},
                            {"output", folder}});
    } catch (const InputError& error) {
      throw Failure(Status::setup_failed, "{}", error.what());
    }
  };
  const Cache::Key key{
      CacheKind::exports,
      fmt::format("{}, {}", checkpoint.name, graph.format),
      {checkpoint.identity, graph.format, pythons_.identity(python, graph.needs), MLRACE_VERSION},
      graph.file};
  return workshop_.cache.obtain(key, build) / graph.file;
}

}  // namespace mlrace
