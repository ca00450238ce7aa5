#include "run/provisioner.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "machine/hazards.hpp"
#include "machine/kernel_files.hpp"
#include "models/work.hpp"
#include "provision/exports.hpp"
#include "provision/native_build.hpp"
#include "provision/server_program.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

Command own_command(const Contender& contender, const Paths& paths) {
  if (contender.stack == Catalogue::kProgram) return {{contender.script.value_or("")}};
  if (contender.python) return python_worker(*contender.python, paths);
  if (const auto python = find_program("python3")) return python_worker(*python, paths);
  throw Failure(Status::setup_failed, "there is no python3 on PATH; name one with --python");
}

std::optional<std::string> suspect_for(const Stack& stack, const Signature& model) {
  if (model.recipe.is_guesswork) return "the values that mlrace made up, so try --inputs";
  if (model.graph) return std::nullopt;
  if (stack.native) return "mlrace's export of the model";
  if (!stack.coverage.model_types.empty())
    return "the port of the model, or in how mlrace loads it";
  return std::nullopt;
}

void add_library_path(Command& command, const Path& package, const Strings& folders) {
  if (folders.empty()) return;
  Strings paths;
  for (const std::string& folder : folders) paths.push_back((package / folder).lexically_normal());
  if (const auto users = environment_variable("LD_LIBRARY_PATH")) paths.push_back(*users);
  command.environment["LD_LIBRARY_PATH"] = join(paths, ":");
}

// A framework may take a hundred times as long in a precision that it emulates. A native runtime
// only stores its weights in it, or refuses it by itself.
void require_instructions(const Contender& contender, const Stack& stack, const Case& spec) {
  if (stack.native || spec.on_gpu() ||
      !lacks_instructions_for(spec.precision, read_kernel_file("/proc/cpuinfo"))) {
    return;
  }
  throw Failure(Status::unsupported, "this CPU would emulate it; to race it anyway, name {}",
                contender.name);
}

// Two layers prove a port. An export in fp32 is at hand anyway, as the lower ones are made from it,
// so a native runtime is checked whole where that is sure to fit.
bool is_checked_on_two_layers(const Contender& contender, const Case& spec, const Signature& model,
                              const SetupContext& setup) {
  const auto is_reduced = [](const Case& own) { return own.precision != Precision::fp32; };
  const bool is_plain_reference =
      contender.stack == Catalogue::kReference && spec.api == Api::low && spec.replicas == 1 &&
      contender.options.empty() && !contender.python && contender.pins.empty();
  if (contender.script || contender.graph || is_plain_reference ||
      std::ranges::none_of(setup.plan.as_run(spec), is_reduced)) {
    return false;
  }
  if (!setup.catalogue.stack(contender.stack).native) return is_reduced(as_run_by(contender, spec));

  Case in_fp32 = spec;
  in_fp32.precision = Precision::fp32;
  // A runtime takes up to a GiB, and may hold the weights twice while it loads them.
  const Bytes room = std::max(setup.room_for(spec), kGiB) - kGiB;
  return why_too_large(model, in_fp32, room / 2).has_value();
}

// An exporter holds the framework, the model, its graph and that graph's bytes.
std::size_t builds_at_once(const std::optional<Checkpoint>& checkpoint, const SetupContext& setup) {
  const Bytes each =
      kGiB + 5 * std::min(setup.host_memory,
                          state_bytes(checkpoint ? checkpoint->signature.parameters : 0, {}));
  const auto cores =
      setup.plan.rules.overlap.value_or(static_cast<int>(std::thread::hardware_concurrency()));
  return std::max<std::size_t>(
      1, std::min<Bytes>(static_cast<Bytes>(cores), setup.host_memory / each));
}

}  // namespace

std::string PreparedModel::kind_of(const Case& spec) const {
  const bool has_own_precision = checkpoint && checkpoint->signature.graph;
  return join(
      Strings{spec.task.name(), spec.device.name(), has_own_precision ? "" : spec.precision.name()},
      " ");
}

PreparedModel Provisioner::provide(const Model& model, const ModelFiles& files,
                                   const std::function<void(const Signature&)>& once_read,
                                   Workloads own) {
  PreparedModel prepared{.workloads = std::move(own)};
  add_workloads(prepared, model.name);
  try {
    prepared.checkpoint = files.source->prepare({model, files, setup_, pythons_});
  } catch (const Failure& failure) {
    for (const auto& [kind, spec] : kinds_of(prepared, model.name)) {
      prepared.workers[kind].assign(setup_.plan.contenders.size(), failure);
    }
    return prepared;
  }
  if (once_read) once_read(prepared.checkpoint->signature);
  prepare_workloads(prepared);
  add_workers(prepared, model.name);
  add_reference(prepared);
  add_shortened(prepared, model, files);
  return prepared;
}

void Provisioner::add_workloads(PreparedModel& prepared,
                                const std::optional<std::string>& model) const {
  for (const Case& spec : setup_.plan.cases_of(model)) {
    if (!prepared.workloads.contains(spec.task))
      prepared.workloads[spec.task] = make_workload(spec.task);
  }
}

void Provisioner::prepare_workloads(PreparedModel& prepared) {
  for (const auto& [task, workload] : prepared.workloads)
    workload->prepare({prepared.checkpoint, data_files_, setup_, pythons_});
}

void Provisioner::add_reference(PreparedModel& prepared) {
  if (!prepared.checkpoint || !prepared.checkpoint->reference_needs) return;
  const Checkpoint& checkpoint = *prepared.checkpoint;
  try {
    Contender reference{.stack = checkpoint.reference_stack};
    if (reference.stack == Catalogue::kReference)
      reference.python = pythons_.for_job(*prepared.checkpoint->reference_needs, checkpoint.name);
    Case spec;
    for (const auto& [task, workload] : prepared.workloads) workload->fit_reference(spec);
    prepared.reference = worker(reference, prepared.checkpoint, spec);
    prepared.references =
        std::make_shared<ReferenceStore>(checkpoint, reference.python, setup_, pythons_);
  } catch (const Failure& failure) {
    prepared.reference = failure;
  }
}

void Provisioner::add_shortened(PreparedModel& prepared, Model model, const ModelFiles& files) {
  constexpr int kLayers = 2;
  if (!prepared.checkpoint || !prepared.reference) return;
  const Plan& plan = setup_.plan;
  const auto is_checked_in_part = [&](const Contender& contender, const Case& spec) {
    return prepared.workload(spec).follows_recipe() &&
           is_checked_on_two_layers(contender, spec, prepared.checkpoint->signature, setup_);
  };
  std::vector<Case> cases = plan.cases_of(model.name);
  std::erase_if(cases, [&](const Case& spec) {
    return std::ranges::none_of(plan.contenders, [&](const Contender& contender) {
      return is_checked_in_part(contender, spec);
    });
  });
  if (cases.empty() || model.layers.value_or(kLayers + 1) <= kLayers) return;

  auto shortened = std::make_shared<PreparedModel>();
  model.layers = kLayers;
  try {
    files.source->check({model, files, setup_, pythons_});
    shortened->checkpoint = files.source->prepare({model, files, setup_, pythons_});
  } catch (const Error&) {
    return;  // The whole is checked instead, or a caveat says that it does not fit.
  }
  if (shortened->checkpoint->identity == prepared.checkpoint->identity) return;

  for (const Case& spec : cases) {
    Case in_fp32 = spec;
    in_fp32.precision = Precision::fp32;
    const auto [workers, is_new] = shortened->workers.try_emplace(shortened->kind_of(in_fp32));
    if (!is_new) continue;
    std::vector<Contender> checked;
    std::ranges::copy_if(plan.contenders, std::back_inserter(checked),
                         [&](const Contender& one) { return is_checked_in_part(one, spec); });
    const auto provided = try_workers(checked, shortened->checkpoint,
                                      [&](const Contender& /*contender*/) { return in_fp32; });
    for (auto next = provided.begin(); const Contender& contender : plan.contenders) {
      workers->second.push_back(is_checked_in_part(contender, spec)
                                    ? *next++
                                    : Failure(Status::unsupported, "it is checked whole"));
    }
  }
  add_reference(*shortened);
  prepared.shortened = std::move(shortened);
}

PreparedModel Provisioner::provide() {
  PreparedModel prepared;
  add_workloads(prepared, std::nullopt);
  prepare_workloads(prepared);
  add_workers(prepared, std::nullopt);
  return prepared;
}

void Provisioner::count(const Case& spec, PreparedModel& prepared) {
  if (!prepared.checkpoint || !prepared.reference) return;
  if (const auto work = count_work(*prepared.checkpoint, spec, setup_, pythons_)) {
    prepared.work[describe_shape(spec)] = *work;
  }
}

// A stack that is raced at another precision is first checked in fp32.
std::map<std::string, Case> Provisioner::kinds_of(const PreparedModel& prepared,
                                                  const std::optional<std::string>& model) const {
  std::map<std::string, Case> kinds;
  for (Case spec : setup_.plan.cases_of(model)) {
    kinds.emplace(prepared.kind_of(spec), spec);
    if (!prepared.workload(spec).runs_on_workers()) continue;
    spec.precision = Precision::fp32;
    kinds.emplace(prepared.kind_of(spec), spec);
  }
  return kinds;
}

void Provisioner::add_workers(PreparedModel& prepared, const std::optional<std::string>& model) {
  const std::vector<Case> cases = setup_.plan.cases_of(model);
  for (const auto& [kind, spec] : kinds_of(prepared, model)) {
    const bool is_only_checked = std::ranges::none_of(
        cases, [&, &kind = kind](const Case& raced) { return prepared.kind_of(raced) == kind; });
    prepared.workers[kind] = try_workers(
        setup_.plan.contenders, prepared.checkpoint, [&, &spec = spec](const Contender& contender) {
          return is_only_checked ? spec : as_run_by(contender, spec);
        });
  }
}

std::vector<WorkerOrFailure> Provisioner::try_workers(
    const std::vector<Contender>& contenders, const std::optional<Checkpoint>& checkpoint,
    const std::function<Case(const Contender&)>& case_of) {
  std::vector<WorkerOrFailure> provided(contenders.size());
  std::vector<std::function<void()>> jobs;
  jobs.reserve(contenders.size());
  for (auto place = provided.begin(); const Contender& contender : contenders) {
    jobs.emplace_back(
        [&, own = place++] { *own = try_worker(contender, checkpoint, case_of(contender)); });
  }
  setup_.cache.limit_builds(builds_at_once(checkpoint, setup_));
  run_side_by_side(jobs);
  return provided;
}

WorkerOrFailure Provisioner::try_worker(const Contender& contender,
                                        const std::optional<Checkpoint>& checkpoint,
                                        const Case& spec) {
  try {
    check_is_wanted(contender, checkpoint, spec);
    return worker(contender, checkpoint, spec);
  } catch (const Failure& failure) {
    return failure;
  }
}

// Spares the user gigabytes of installs and exports for a stack that would not run anyway.
void Provisioner::check_is_wanted(const Contender& contender,
                                  const std::optional<Checkpoint>& checkpoint,
                                  const Case& kind) const {
  const Plan& plan = setup_.plan;
  const Stack& stack = setup_.catalogue.stack(contender.stack);
  if (contender.is_offered) require_instructions(contender, stack, kind);
  if (checkpoint && stack.needs) {
    if (const auto failure = why_too_large(checkpoint->signature, kind, setup_.room_for(kind)))
      throw Failure(*failure);
  }
  std::optional<Failure> first;
  for (const Case& planned : plan.cases_of(kind.model)) {
    const Case spec = as_run_by(contender, planned);
    const bool is_covered = spec.precision == kind.precision || kind.precision == Precision::fp32;
    if (spec.task != kind.task || spec.device != kind.device || !is_covered) continue;
    const auto failure =
        why_unsupported(stack, checkpoint ? &checkpoint->signature : nullptr, spec, plan);
    if (!failure) return;
    if (!first) first = failure;
  }
  if (first) throw Failure(*first);
}

WorkerSpec Provisioner::worker(const Contender& contender,
                               const std::optional<Checkpoint>& checkpoint, const Case& spec) {
  const Stack& stack = setup_.catalogue.stack(contender.stack);
  WorkerSpec worker{.adapter = stack.adapter,
                    .mode = stack.mode,
                    .options = contender.options,
                    .seed = setup_.plan.seed,
                    .trust_remote_code = setup_.plan.trust_remote_code};
  if (checkpoint) {
    worker.model_dir = checkpoint->folder;
    worker.family = checkpoint->signature.family.name();
    worker.config = checkpoint->signature.config;
    const auto& graph = checkpoint->signature.graph;
    if (graph && graph->has_state && stack.native) worker.options["reset_state"] = "true";
    if (graph) worker.graph.unoptimized = stack.unoptimized;
    make_workload(spec.task)->fit_worker(worker, stack, *checkpoint, setup_.plan);
  }
  if (contender.url) return worker;
  if (contender.bundle && stack.server) {
    worker.command = {{setup_.paths.libexec / stack.server->program}};
    worker.artifact = contender.bundle;
    return worker;
  }
  if (!stack.needs || !checkpoint) {
    worker.command = own_command(contender, setup_.paths);
    worker.artifact = contender.script;
    worker.reusable = false;
    return worker;
  }

  const PythonNeeds needs =
      setup_.catalogue.for_model(*stack.needs, checkpoint->signature.model_type);
  const Path python = pythons_.for_contender(contender, needs);
  worker.first_calls.are_alone =
      std::ranges::any_of(stack.compilation.autotunes,
                          [&](const auto& option) { return contains(contender.options, option); });
  worker.suspect = suspect_for(stack, checkpoint->signature);
  worker.first_calls.compiles = stack.compilation.compiles;
  if (!stack.adapter.empty()) {
    worker.may_be_forked = true;
    worker.command = python_worker(python, setup_.paths);
    // The frameworks key what they keep here by version and graph themselves.
    worker.compile_cache = setup_.cache.obtain({CacheKind::compiled, needs.environment, {python}},
                                               [](const Path& /*empty*/) {});
  }
  if (stack.server) {
    auto [program, versions] = obtain_server_program(contender, *stack.server, python, setup_);
    worker.command =
        python_worker(python, setup_.paths);  // For its variables: no Hub, and no token.
    worker.command.arguments = {program};
    worker.versions = std::move(versions);
  }
  add_native_parts(worker, contender, needs, *checkpoint, spec);
  return worker;
}

void Provisioner::add_native_parts(WorkerSpec& worker, const Contender& contender,
                                   const PythonNeeds& needs, const Checkpoint& checkpoint,
                                   const Case& spec) {
  const Stack& stack = setup_.catalogue.stack(contender.stack);
  if (!stack.native) return;
  const NativeWorker& native = *stack.native;
  const Path python = pythons_.for_contender(contender, needs);
  const Path folder = pythons_.locate(python, needs.modules.front()).value_or("");
  worker.runtime = find_library(folder / native.library);
  worker.package = folder;
  if (!native.executable.empty()) worker.command = {{setup_.paths.libexec / native.executable}};
  if (!native.source.empty()) {
    const Path built =
        compile_source(stack, native, folder, pythons_.identity(python, needs), setup_);
    if (native.executable.empty()) {
      worker.command = {{built}};
    } else {
      worker.runtime = built;
    }
  }
  if (spec.on_gpu()) add_library_path(worker.command, folder, native.gpu_folders);
  if (contender.graph) {
    worker.artifact = contender.graph;
    worker.graph.bytes = std::filesystem::file_size(*contender.graph);
    worker.suspect = "the file";
    return;
  }
  // Every precision of a stack is first checked in fp32, and a failed export may take minutes.
  Strings parts{checkpoint.identity,   stack.name,        python, spec.task.name(),
                spec.precision.name(), spec.device.name()};
  for (const auto& [option, value] : contender.options) parts.insert(parts.end(), {option, value});
  const std::string key = digest(parts);
  const Claim claim(exporting_, key);
  if (const auto failed = failed_exports_.find(key); failed != failed_exports_.end())
    throw Failure(failed->second);
  Export made;
  try {
    made = export_graph({native, needs.environment, python, folder}, contender.options, spec,
                        checkpoint, setup_, pythons_);
  } catch (const Failure& failure) {
    failed_exports_.emplace(key, failure);
    throw;
  }
  worker.artifact = made.graph;
  worker.graph.settings = made.effective;
  worker.graph.bytes = made.bytes;
}

}  // namespace mlrace
