#include "workloads/worker_case.hpp"

#include <algorithm>
#include <climits>

#include "quality/batch_outputs.hpp"
#include "tasks/table.hpp"
#include "workloads/input_trial.hpp"

namespace mlrace {

std::size_t CaseContext::candidates() const {
  return std::max<std::size_t>(1, grading.candidates.value_or(setup.plan.lossy_contenders(spec)));
}

std::optional<Failure> WorkerCase::write_inputs(const WorkerSpec& tester) {
  if (!context_.checkpoint) return std::nullopt;
  place_inputs();
  const NamedOutputs& outputs = context_.checkpoint->signature.outputs;
  if (!outputs.empty() && !traits_of(context_.spec.task).changes_weights)
    resources_.rewrite_outputs = [outputs](const Path& file) { part_outputs(file, outputs); };
  return provide_inputs(context_.checkpoint->signature.recipe, context_.spec, tester, resources_,
                        context_.setup.progress);
}

const Comparator& WorkerCase::comparator() const {
  return definition_of(context_.spec.task).comparator();
}

void WorkerCase::add_sizes(Result& result, const WorkerSpec& worker, const Signature& model,
                           const Case& /*spec*/) const {
  add_weight_sizes(result, worker, model.parameters);
}

void WorkerCase::add_details(CaseResult& outcome, const Signature& model) {
  // A graph file, or a model that describes its own inputs, runs as it is.
  const bool has_backbone = !model.graph && model.recipe.described.empty();
  outcome.backbone_only = has_backbone && traits_of(outcome.spec.task).part == ModelPart::backbone;
  const Strings& texts = context_.setup.plan.texts;
  if (texts.empty()) return;
  outcome.texts = {
      std::min(static_cast<std::size_t>(outcome.spec.batch), model.recipe.texts.size()),
      texts.size()};
}

Path WorkerCase::place_inputs() {
  return resources_.inputs.emplace(resources_.scratch / "inputs.safetensors");
}

void add_weight_sizes(Result& result, const WorkerSpec& worker, double parameters) {
  if (worker.graph.bytes) {
    result.weights.file_mib = to_mib(*worker.graph.bytes);
    result.effective.emplace(setting::kWeightBytes.name,
                             static_cast<std::int64_t>(*worker.graph.bytes));
  }
  const auto bytes = setting_of(result.effective, setting::kWeightBytes);
  if (bytes && parameters > 0)
    result.weights.bits_per_weight = CHAR_BIT * static_cast<double>(*bytes) / parameters;
}

}  // namespace mlrace
