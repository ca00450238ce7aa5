#pragma once

#include <optional>
#include <string>

#include "tasks/input_writer.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

/// Adds a seeded classifier for an encoder to the inputs.
void add_classifier_weights(InputWriter& writer);

/// What the tasks that train share: the labels, and the precisions that can train.
class TrainingTask : public TaskDefinition {
 public:
  using TaskDefinition::TaskDefinition;

  [[nodiscard]] std::optional<std::string> refuses_case(const Stack& stack,
                                                        const Case& spec) const override;
  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override;
  void add_inputs(InputWriter& writer) const override;
  [[nodiscard]] const Comparator& comparator() const override;
  [[nodiscard]] Strings phases(const Case& spec) const override;
};

}  // namespace mlrace
