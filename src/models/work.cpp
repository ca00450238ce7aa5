#include "models/work.hpp"

#include "domain/json.hpp"
#include "tasks/inputs.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {

std::optional<Work> count_work(const Checkpoint& checkpoint, const Case& spec,
                               const SetupContext& setup, PythonPool& pythons) {
  constexpr std::string_view kFile = "work.json";
  constexpr double kMostInputValues = 1e8;
  const Signature& signature = checkpoint.signature;
  if (!checkpoint.reference_needs || !traits_of(spec.task).has_roofline ||
      why_too_long(signature, spec) ||
      count_input_values(signature.recipe, spec) > kMostInputValues) {
    return std::nullopt;
  }
  const auto build = [&](const Path& folder) {
    const Path python = pythons.for_job(*checkpoint.reference_needs, checkpoint.name);
    setup.progress.stage("Counting the operations of " + describe(spec));
    const Path inputs = folder / "inputs.safetensors";
    write_inputs(signature.recipe, spec, inputs);
    write_file(folder / kFile,
               dump_json(pythons.ask(python, {{"op", "count"},
                                              {"model_dir", checkpoint.folder},
                                              {"trust_remote_code", setup.plan.trust_remote_code},
                                              {"inputs", inputs}})));
    std::filesystem::remove(inputs);
  };
  try {
    const Cache::Key key{CacheKind::models,
                         describe(spec) + ", operations",
                         {checkpoint.identity, describe_shape(spec), "work", MLRACE_VERSION}};
    const Json counts = parse_json(read_text_file(setup.cache.obtain(key, build) / kFile));
    if (counts.at("flops") > 0) return Work{counts.at("flops"), counts.at("bytes")};
  } catch (const Error& error) {
    setup.progress.note(fmt::format("No roofline for {}: {}", describe(spec), error.what()));
  }
  return std::nullopt;
}

}  // namespace mlrace
