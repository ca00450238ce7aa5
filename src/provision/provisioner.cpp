#include "provision/provisioner.hpp"

#include "provision/exports.hpp"
#include "provision/graph_model.hpp"
#include "provision/model_files.hpp"
#include "provision/native_build.hpp"
#include "provision/objection.hpp"
#include "provision/work.hpp"

namespace mlrace {
namespace {

Command own_command(const Contender& contender, const Paths& paths) {
  if (contender.stack == Catalogue::kProgram) return {{contender.script.value_or("")}};
  if (contender.python) return python_worker(*contender.python, paths);
  if (const auto python = find_program("python3")) return python_worker(*python, paths);
  throw Failure(Status::setup_failed, "there is no python3 on PATH; name one with --python");
}

Path find_library(const Path& stem) {
  for (const std::string& name : files_in(stem.parent_path())) {
    if (name.starts_with(stem.filename().native())) return stem.parent_path() / name;
  }
  throw Failure(Status::setup_failed, "there is no {}; use a newer release of its package",
                stem.string());
}

}  // namespace

std::string Field::kind_of(const Case& spec) const {
  const bool has_own_precision = checkpoint && checkpoint->signature.graph;
  return join(Strings{spec.task, spec.device, has_own_precision ? "" : spec.precision}, " ");
}

Field Provisioner::provide(const Model& model, const Source& source) {
  Field field;
  try {
    const auto make = model.source == ModelSource::graph ? read_graph_model : make_checkpoint;
    field.checkpoint = make(model, source, workshop_, pythons_);
  } catch (const Failure& failure) {
    for (const auto& [kind, spec] : kinds_of(field, model.name)) {
      field.workers[kind].assign(workshop_.plan.contenders.size(), failure);
    }
    return field;
  }
  add_workers(field, model.name);
  if (model.source == ModelSource::graph) return field;
  try {
    Contender reference{.stack = std::string(Catalogue::kReference)};
    reference.python = pythons_.for_job(
        preparing_needs(field.checkpoint->signature.model_type, workshop_.catalogue));
    field.reference = worker(reference, field.checkpoint, {});
  } catch (const Failure& failure) {
    field.reference = failure;
  }
  return field;
}

Field Provisioner::provide() {
  Field field;
  add_workers(field, std::nullopt);
  return field;
}

void Provisioner::count(const Case& spec, Field& field) {
  if (!field.checkpoint || !field.reference) return;
  if (const auto work = count_work(*field.checkpoint, spec, workshop_, pythons_)) {
    field.work[describe_shape(spec)] = *work;
  }
}

// A stack that is raced at another precision is first checked in fp32.
std::map<std::string, Case> Provisioner::kinds_of(const Field& field,
                                                  const std::optional<std::string>& model) const {
  std::map<std::string, Case> kinds;
  for (Case spec : workshop_.plan.cases_of(model)) {
    kinds.emplace(field.kind_of(spec), spec);
    spec.precision = "fp32";
    kinds.emplace(field.kind_of(spec), spec);
  }
  return kinds;
}

void Provisioner::add_workers(Field& field, const std::optional<std::string>& model) {
  for (const auto& [kind, spec] : kinds_of(field, model)) {
    for (const Contender& contender : workshop_.plan.contenders) {
      field.workers[kind].push_back(
          try_worker(contender, field.checkpoint, as_run_by(contender, spec)));
    }
  }
}

Provided Provisioner::try_worker(const Contender& contender,
                                 const std::optional<Checkpoint>& checkpoint, const Case& spec) {
  try {
    check_is_wanted(workshop_.catalogue.stack(contender.stack), checkpoint, spec);
    return worker(contender, checkpoint, spec);
  } catch (const Failure& failure) {
    return failure;
  }
}

// Spares the user gigabytes of installs and exports for a stack that would not run anyway.
void Provisioner::check_is_wanted(const Stack& stack, const std::optional<Checkpoint>& checkpoint,
                                  const Case& kind) const {
  const Plan& plan = workshop_.plan;
  std::optional<Failure> first;
  for (const Case& spec : plan.cases_of(kind.model)) {
    const bool is_served = spec.precision == kind.precision || kind.precision == "fp32";
    if (spec.task != kind.task || spec.device != kind.device || !is_served) continue;
    const auto failure =
        objection(stack, checkpoint ? &checkpoint->signature : nullptr, spec, plan);
    if (!failure) return;
    if (!first) first = failure;
  }
  if (first) throw Failure(*first);
}

WorkerSpec Provisioner::worker(const Contender& contender,
                               const std::optional<Checkpoint>& checkpoint, const Case& spec) {
  const Stack& stack = workshop_.catalogue.stack(contender.stack);
  WorkerSpec worker{.adapter = stack.adapter,
                    .mode = stack.mode,
                    .options = contender.options,
                    .seed = workshop_.plan.seed,
                    .trust_remote_code = workshop_.plan.trust_remote_code};
  if (checkpoint) {
    worker.model_dir = checkpoint->folder;
    worker.family = checkpoint->signature.family;
    worker.config = checkpoint->signature.config;
  }
  if (!stack.needs || !checkpoint) {
    worker.command = own_command(contender, workshop_.paths);
    worker.artifact = contender.script;
    worker.reusable = false;
    return worker;
  }

  const Needs needs = workshop_.catalogue.for_model(*stack.needs, checkpoint->signature.model_type);
  const Path python = pythons_.for_contender(contender, needs);
  if (stack.native) {
    const Path folder = pythons_.locate(python, needs.modules.front()).value_or("");
    worker.runtime = find_library(folder / stack.native->library);
    worker.command = {
        {obtain_worker(stack, *stack.native, folder, pythons_.identity(python, needs), workshop_)}};
    worker.artifact = export_graph({*stack.native, needs.environment, python, folder},
                                   contender.options, spec, *checkpoint, workshop_, pythons_);
  } else {
    worker.command = python_worker(python, workshop_.paths);
    // The frameworks key what they keep here by version and graph themselves.
    worker.compile_cache = workshop_.cache.obtain(
        {CacheKind::compiled, needs.environment, {python}}, [](const Path& /*empty*/) {});
  }
  return worker;
}

}  // namespace mlrace
