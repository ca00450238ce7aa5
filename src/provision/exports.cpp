#include "provision/exports.hpp"

#include <algorithm>

#include "core/json.hpp"

namespace mlrace {
namespace {

// Another stack may well accept the same model, so its refusal costs one row only.
void ask_exporter(Pythons& pythons, const Path& python, const Json& request) {
  try {
    pythons.ask(python, request);
  } catch (const InputError& error) {
    throw Failure(Status::setup_failed, "{}", error.what());
  }
}

// No extent of 1, which an exporter would take for a constant; and no user's texts in the cache.
void write_example(const Signature& signature, const Path& file) {
  constexpr int kSeq = 8;
  InputRecipe recipe = signature.recipe;
  recipe.texts.clear();
  write_inputs(recipe, {.batch = 2, .seq = std::min(kSeq, signature.max_tokens.value_or(kSeq))},
               file);
}

}  // namespace

Path export_graph(const Export& graph, const Checkpoint& checkpoint, const Workshop& workshop,
                  Pythons& pythons) {
  const Needs needs = workshop.catalogue.for_model(graph.needs, checkpoint.signature.model_type);
  const Path python = pythons.for_job(needs);
  const auto build = [&](const Path& folder) {
    workshop.progress.stage(fmt::format("Exporting {} to {}", checkpoint.name, graph.format));
    const Path example = folder / "example.safetensors";
    write_example(checkpoint.signature, example);
    ask_exporter(pythons, python,
                 {{"op", "export"},
                  {"model_dir", checkpoint.folder},
                  {"trust_remote_code", workshop.plan.trust_remote_code},
                  {"format", graph.format},
                  {"inputs", example},
                  {"output", folder}});
  };
  const Cache::Key key{
      CacheKind::exports,
      fmt::format("{}, {}", checkpoint.name, graph.format),
      {checkpoint.identity, graph.format, pythons.identity(python, needs), MLRACE_VERSION},
      graph.file};
  return workshop.cache.obtain(key, build) / graph.file;
}

Path quantize_graph(const Path& file, const Export& graph, const Needs& runtime,
                    const Checkpoint& checkpoint, const Workshop& workshop, Pythons& pythons) {
  Needs needs = runtime;
  needs.modules.push_back(graph.format);
  const Path python = pythons.for_job(needs);
  const auto build = [&](const Path& folder) {
    workshop.progress.stage("Quantizing " + checkpoint.name);
    ask_exporter(pythons, python,
                 {{"op", "quantize"}, {"graph", file}, {"output", folder / graph.file}});
  };
  const Cache::Key key{CacheKind::exports,
                       fmt::format("{}, {}, int8", checkpoint.name, graph.format),
                       {file, "int8", pythons.identity(python, needs)},
                       graph.file};
  return workshop.cache.obtain(key, build) / graph.file;
}

}  // namespace mlrace
