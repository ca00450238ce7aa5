#pragma once

#include <optional>
#include <string>

#include "tasks/input_writer.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

/// Adds a seeded classifier for an encoder to the inputs.
void add_classifier_weights(InputWriter& writer);

/// Adds the labels of a language model, from the writer's tokens.
void add_next_token_labels(InputWriter& writer);

/// Adds one class for each row.
void add_class_labels(InputWriter& writer, Tokens labels);

/// What the tasks that train share: the labels, and the precisions that can train.
class TrainingTask : public TaskDefinition {
 public:
  using TaskDefinition::TaskDefinition;

  [[nodiscard]] std::optional<std::string> refuses_case(const Stack& stack,
                                                        const Case& spec) const override;
  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override;
  void plan_rules(Plan& plan, const Options& options) const override;
  [[nodiscard]] Preprocessing preprocessing(const Model& model, const Plan& plan) const override;
  void add_inputs(InputWriter& writer) const override;
  [[nodiscard]] const Comparator& comparator() const override;
  [[nodiscard]] Strings phases(const Case& spec) const override;
};

}  // namespace mlrace
