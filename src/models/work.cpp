#include "models/work.hpp"

#include "tasks/inputs.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

struct Count {
  Path inputs;
  MLRACE_REQUEST("count", inputs)
};

}  // namespace

std::optional<Work> count_work(const Checkpoint& checkpoint, const Case& spec,
                               const SetupContext& setup, PythonPool& pythons) {
  constexpr double kMostInputValues = 1e8;
  const Signature& signature = checkpoint.signature;
  if (!checkpoint.reference_needs || !traits_of(spec.task).has_roofline ||
      why_too_long(signature, spec) ||
      count_input_values(signature.recipe, spec) > kMostInputValues) {
    return std::nullopt;
  }
  const auto build = [&](const Path& folder) {
    setup.progress.stage("Counting the operations of " + describe(spec));
    const Path inputs = folder / "inputs.safetensors";
    write_inputs(signature.recipe, spec, inputs);
    Json counts = pythons.ask(checkpoint, Count{inputs});
    std::filesystem::remove(inputs);
    return counts;
  };
  try {
    const Cache::Key key{CacheKind::models,
                         describe(spec) + ", operations",
                         {checkpoint.identity, describe_shape(spec), "work", MLRACE_VERSION}};
    if (const auto work = setup.cache.remember<Work>(key, build); work.flops > 0) return work;
  } catch (const Error& error) {
    setup.progress.note(fmt::format("No roofline for {}: {}", describe(spec), error.what()));
  }
  return std::nullopt;
}

}  // namespace mlrace
