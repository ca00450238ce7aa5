#include <fmt/format.h>

#include "tasks/input_writer.hpp"
#include "tasks/table.hpp"
#include "workloads/tensors/train_task.hpp"

namespace mlrace {
namespace {

class ClassifyTask final : public TaskDefinition {
 public:
  ClassifyTask()
      : TaskDefinition(
            {.id = Task::named("classify"), .built_on = Task(), .part = ModelPart::with_head}) {}

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.recipe.classifier_width) return std::nullopt;
    return fmt::format("{} is no encoder that takes a classifier", model.model_type);
  }

  [[nodiscard]] std::optional<std::string> refuses_stack(
      const Stack& stack, const Signature& /*model*/) const override {
    if (!stack.native) return std::nullopt;
    return fmt::format("{} runs only a checkpoint's own head", stack.name);
  }

  void add_inputs(InputWriter& writer) const override { add_classifier_weights(writer); }
};

}  // namespace

const TaskDefinition& classify_task() {
  static const ClassifyTask task;
  return task;
}

}  // namespace mlrace
