#include "provision/exports.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "domain/json.hpp"
#include "machine/topology.hpp"
#include "support/random.hpp"
#include "support/record.hpp"
#include "tasks/inputs.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

struct ExportRequest {
  std::string op;
  std::string format;
  Family family;
  std::optional<Path> graph;
  StringMap settings;
  Path inputs;
  Path output;
  MLRACE_FIELDS(format, family, graph, settings, inputs, output)
};

// Raised whenever an exporter comes to write another graph, so that none is taken from the cache.
constexpr const char* kExporterRevision = "7";
// Hidden, so that it is no part of a bundle.
constexpr std::string_view kEffectiveFile = ".effective.json";

// No extent of 1, which an exporter would take for a constant; large enough for a compiler to plan
// for threads. Only a step that calibrates gets the user's texts or examples.
void write_example(const Checkpoint& checkpoint, const Task& task, bool calibrates,
                   const Path& file) {
  constexpr int kSeq = 61;  // A prime, or a model that works in chunks would never pad one.
  if (calibrates && checkpoint.calibration) {
    std::filesystem::copy_file(*checkpoint.calibration, file);
    return;
  }
  const Signature& signature = checkpoint.signature;
  InputRecipe recipe = signature.recipe;
  constexpr int kCalibrationRows = 8;
  if (!calibrates) recipe.texts.clear();
  Random(0).bring_sample_forward(recipe.texts, kCalibrationRows);
  write_inputs(recipe,
               {.task = traits_of(task).part == ModelPart::whole ? task : Task(),
                .batch = calibrates ? kCalibrationRows : 2,
                .seq = std::min(kSeq, signature.max_tokens.value_or(kSeq))},
               file);
}

// Whether a setting's value says anything in a label, as a path or a digest does not.
bool is_for_people(const std::string& setting) {
  const auto input = enum_named<ExportInput>(setting);
  return input != ExportInput::processor && input != ExportInput::runtime &&
         input != ExportInput::texts;
}

std::string value_of(ExportInput input, const NativeRuntime& runtime, const Case& spec,
                     const Checkpoint& checkpoint, const SetupContext& setup) {
  switch (input) {
    case ExportInput::task:
      return base_of(spec.task).name();
    case ExportInput::precision:
      return spec.precision.name();
    case ExportInput::device:
      return spec.device.type.name();
    case ExportInput::processor:
      return digest(
          {processor_identity(), spec.on_gpu() ? setup.gpus.at(spec.gpu_index()).name : ""});
    case ExportInput::runtime:
      return runtime.folder;
    case ExportInput::texts:
      break;
  }
  constexpr const char* kSampling = "spread";  // Another way to pick them calibrates otherwise.
  return digest({digest(setup.plan.texts), checkpoint.calibration_identity, kSampling});
}

bool applies(const ExportStep& step, const Case& spec) {
  return (step.only_in.empty() || contains(step.only_in, spec.precision)) &&
         (step.only_for.empty() || contains(step.only_for, spec.task));
}

Bytes bytes_in(const Path& folder) {
  Bytes total = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && !entry.path().filename().native().starts_with('.'))
      total += entry.file_size();
  }
  return total;
}

class Exporter {
 public:
  Exporter(const NativeRuntime& runtime, const Checkpoint& checkpoint, const SetupContext& setup,
           PythonPool& pythons)
      : runtime_(runtime), checkpoint_(checkpoint), setup_(setup), pythons_(pythons) {}

  // Runs the step on `graph`, or on the checkpoint if it is the first, unless its result is cached.
  Export take(const ExportStep& step, const Task& task, const StringMap& settings,
              const std::optional<Path>& graph) {
    const PythonNeeds needs =
        setup_.catalogue.for_model(step.needs, checkpoint_.signature.model_type);
    const bool is_own =
        needs.environment == runtime_.environment && pythons_.suffices(runtime_.python, needs);
    const Path python = is_own ? runtime_.python : pythons_.for_job(needs, checkpoint_.name);
    Cache::Key key{CacheKind::exports,
                   fmt::format("{}, {}", checkpoint_.name, step.format),
                   {checkpoint_.identity, graph.value_or(""), step.op,
                    pythons_.identity(python, needs), MLRACE_VERSION, kExporterRevision},
                   step.file};
    for (const auto& [name, value] : settings) {
      key.identity.insert(key.identity.end(), {name, value});
      if (is_for_people(name)) key.label += ", " + value;
    }
    const auto build = [&](const Path& folder) {
      setup_.progress.stage("Exporting " + key.label);
      const Path example = folder / "example.safetensors";
      write_example(checkpoint_, task, contains(step.depends_on, ExportInput::texts), example);
      const Json reply =
          ask(python, {step.op, step.format, checkpoint_.signature.family, graph, settings, example,
                       step.op == "export" ? folder : folder / step.file});
      write_file(folder / kEffectiveFile, dump_json(reply.value("effective", Json::object())));
      std::filesystem::remove(example);
    };
    const Path folder = setup_.cache.obtain(key, build);
    return {folder / step.file, read_record<Settings>(folder / kEffectiveFile), bytes_in(folder)};
  }

 private:
  // Another stack may well accept the same model, so its refusal costs one row only.
  Json ask(const Path& python, const ExportRequest& request) {
    // The slowest quantizer takes 10 minutes of one core for a billion weights.
    constexpr Seconds kForEachWeight{20 * 60 / 1e9};
    try {
      return pythons_.ask(python, checkpoint_.folder, request,
                          checkpoint_.signature.parameters * kForEachWeight);
    } catch (const InputError& error) {
      throw Failure(Status::setup_failed, "{}", error.what());
    }
  }

  const NativeRuntime& runtime_;
  const Checkpoint& checkpoint_;
  const SetupContext& setup_;
  PythonPool& pythons_;
};

}  // namespace

Export export_graph(const NativeRuntime& runtime, const StringMap& options, const Case& spec,
                    const Checkpoint& checkpoint, const SetupContext& setup, PythonPool& pythons) {
  Exporter exporter(runtime, checkpoint, setup, pythons);
  const bool is_graph = checkpoint.signature.graph.has_value();
  std::optional<Path> graph;
  Export made;
  if (is_graph) graph = checkpoint.folder;
  for (const ExportStep& step : runtime.worker.steps) {
    // Of the user's graphs, only a program that is not yet compiled needs a step.
    if (is_graph && !checkpoint.signature.graph->needs_compiling) break;
    if (!applies(step, spec)) continue;
    Case written = spec;
    written.precision = step.writes.value_or(spec.precision);
    StringMap settings;
    for (const ExportInput input : step.depends_on) {
      settings.emplace(name_of(input), value_of(input, runtime, written, checkpoint, setup));
    }
    for (const std::string& key : step.depends_on_options) {
      if (options.contains(key)) settings[key] = options.at(key);
    }
    const Settings earlier = made.effective;
    made = exporter.take(step, spec.task, settings, graph);
    made.effective.insert(earlier.begin(), earlier.end());
    graph = made.graph;
  }
  made.graph = graph.value_or("");
  return made;
}

}  // namespace mlrace
