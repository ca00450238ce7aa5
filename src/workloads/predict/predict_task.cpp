#include <fmt/format.h>

#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

class PredictTask final : public TaskDefinition {
 public:
  PredictTask()
      : TaskDefinition({.id = Task::named("predict"),
                        .options = {option::kData, option::kMetric, option::kPrompt},
                        .takes_api = false,
                        .part = ModelPart::whole,
                        .keeps_lengths = true}) {}

  [[nodiscard]] bool is_implied_by(const Options& options) const override {
    return options.has(option::kData);
  }

  void plan_rules(Plan& plan, const Options& options) const override {
    if (options.has(option::kInputs))
      throw InputError("--task predict takes its examples from --data; drop --inputs");
    TaskDefinition::plan_rules(plan, options);
  }

  [[nodiscard]] Preprocessing preprocessing(const Model& /*model*/,
                                            const Plan& /*plan*/) const override {
    return Preprocessing::processor;
  }

  [[nodiscard]] Strings named_inputs(const InputRecipe& /*recipe*/) const override { return {}; }

  [[nodiscard]] std::span<const DescribedInput> described_inputs(
      const InputRecipe& recipe) const override {
    return recipe.of_whole_model;
  }

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.head) return std::nullopt;
    return model.why_no_head;
  }

  [[nodiscard]] std::optional<std::string> refuses_stack(const Stack& stack,
                                                         const Signature& model) const override {
    if (!stack.coverage.has_heads_of.empty() &&
        !contains(stack.coverage.has_heads_of, model.model_type))
      return fmt::format("{} has no head for {}", stack.name, model.model_type);
    if (!model.head || !model.head->generates() || stack.coverage.decodes) return std::nullopt;
    return fmt::format("{} cannot run a head that generates its answer", stack.name);
  }
};

}  // namespace

const TaskDefinition& predict_task() {
  static const PredictTask task;
  return task;
}

}  // namespace mlrace
