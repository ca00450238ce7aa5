#include "provision/provisioner.hpp"

#include <set>

#include "provision/exports.hpp"
#include "provision/model_files.hpp"
#include "provision/objection.hpp"
#include "provision/work.hpp"

namespace mlrace {
namespace {

Path python_for_script(const Contender& contender) {
  if (contender.python) return *contender.python;
  if (const auto python = find_program("python3")) return *python;
  throw Failure(Status::setup_failed, "there is no python3 on PATH; name one with --python");
}

// A stack that is raced at another precision is first checked in fp32.
std::set<std::string> precisions_in(const Plan& plan) {
  std::set<std::string> precisions{"fp32"};
  for (const Case& spec : plan.cases) precisions.insert(spec.precision);
  return precisions;
}

}  // namespace

Field Provisioner::provide(const Model& model, const Source& source) {
  Field field;
  try {
    field = field_for(make_checkpoint(model, source, workshop_, pythons_));
  } catch (const Failure& failure) {
    for (const std::string& precision : precisions_in(workshop_.plan)) {
      field.workers[precision].assign(workshop_.plan.contenders.size(), failure);
    }
  }
  return field;
}

void Provisioner::count(const Case& spec, Field& field) {
  if (!field.checkpoint || !field.reference) return;
  if (const auto work = count_work(*field.checkpoint, spec, workshop_, pythons_)) {
    field.work[describe_shape(spec)] = *work;
  }
}

Field Provisioner::field_for(std::optional<Checkpoint> checkpoint) {
  Field field{std::move(checkpoint)};
  for (const std::string& precision : precisions_in(workshop_.plan)) {
    for (const Contender& contender : workshop_.plan.contenders) {
      field.workers[precision].push_back(try_worker(contender, field.checkpoint, precision));
    }
  }
  if (!field.checkpoint) return field;
  try {
    Contender reference{.stack = std::string(Catalogue::kReference)};
    reference.python = pythons_.for_job(
        preparing_needs(field.checkpoint->signature.model_type, workshop_.catalogue));
    field.reference = worker(reference, field.checkpoint);
  } catch (const Failure& failure) {
    field.reference = failure;
  }
  return field;
}

Provided Provisioner::try_worker(const Contender& contender,
                                 const std::optional<Checkpoint>& checkpoint,
                                 const std::string& precision) {
  try {
    const Stack& stack = workshop_.catalogue.stack(contender.stack);
    check_is_wanted(stack, checkpoint);
    WorkerSpec spec = worker(contender, checkpoint);
    if (stack.native && stack.needs && checkpoint && spec.artifact && precision == "int8") {
      spec.artifact = quantize_graph(*spec.artifact, stack.native->graph, *stack.needs, *checkpoint,
                                     workshop_, pythons_);
    }
    return spec;
  } catch (const Failure& failure) {
    return failure;
  }
}

// Spares the user gigabytes of installs for a stack that would not run anyway.
void Provisioner::check_is_wanted(const Stack& stack,
                                  const std::optional<Checkpoint>& checkpoint) const {
  const Plan& plan = workshop_.plan;
  std::optional<Failure> first;
  for (const Case& spec : checkpoint ? plan.cases_of(checkpoint->name) : plan.cases) {
    const auto failure =
        objection(stack, checkpoint ? &checkpoint->signature : nullptr, spec, plan);
    if (!failure) return;
    if (!first) first = failure;
  }
  if (first) throw Failure(*first);
}

WorkerSpec Provisioner::worker(const Contender& contender,
                               const std::optional<Checkpoint>& checkpoint) {
  const Stack& stack = workshop_.catalogue.stack(contender.stack);
  WorkerSpec spec{.adapter = stack.adapter,
                  .mode = stack.mode,
                  .options = contender.options,
                  .seed = workshop_.plan.seed,
                  .trust_remote_code = workshop_.plan.trust_remote_code};
  if (checkpoint) {
    spec.model_dir = checkpoint->folder;
    spec.family = checkpoint->signature.family;
    spec.config = checkpoint->signature.config;
  }
  if (!stack.needs || !checkpoint) {
    spec.command = python_worker(python_for_script(contender), workshop_.paths);
    spec.artifact = contender.script;
    spec.reusable = false;
    return spec;
  }

  const Needs needs = workshop_.catalogue.for_model(*stack.needs, checkpoint->signature.model_type);
  const Path python = pythons_.for_contender(contender, needs);
  if (stack.native) {
    spec.command = {{workshop_.paths.libexec / stack.native->executable}};
    spec.runtime = find_runtime(python, needs, *stack.native);
    spec.artifact = export_graph(stack.native->graph, *checkpoint, workshop_, pythons_);
  } else {
    spec.command = python_worker(python, workshop_.paths);
    // The frameworks key what they keep here by version and graph themselves.
    spec.compile_cache = workshop_.cache.obtain({CacheKind::compiled, needs.environment, {python}},
                                                [](const Path& /*empty*/) {});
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

}  // namespace mlrace
