#include "tasks/predict.hpp"

#include <fmt/format.h>

namespace mlrace {
namespace {

class PredictTask final : public TaskDefinition {
 public:
  PredictTask()
      : TaskDefinition({.id = Task::named("predict"), .takes_api = false, .runs_whole = true}) {}

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.head) return std::nullopt;
    return model.why_no_head;
  }

  [[nodiscard]] std::optional<std::string> refuses_stack(const Stack& stack,
                                                         const Signature& model) const override {
    if (!stack.has_heads_of.empty() && !contains(stack.has_heads_of, model.model_type))
      return fmt::format("{} has no head for {}", stack.name, model.model_type);
    if (!model.head || !model.head->generates() || stack.decodes) return std::nullopt;
    return fmt::format("{} cannot run a head that generates its answer", stack.name);
  }
};

}  // namespace

const TaskDefinition& predict_task() {
  static const PredictTask task;
  return task;
}

}  // namespace mlrace
