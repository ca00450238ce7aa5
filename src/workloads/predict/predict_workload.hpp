#pragma once

#include <map>

#include "workloads/predict/data_grader.hpp"
#include "workloads/workload.hpp"

namespace mlrace {

/// A whole model with its head: on the user's examples if there are any, and graded by its answers.
class PredictWorkload final : public Workload {
 public:
  void fit_worker(WorkerSpec& worker, const Stack& stack, const Checkpoint& checkpoint,
                  const Plan& plan) const override;
  void prepare(const Preparation& model) override;
  [[nodiscard]] bool follows_recipe() const override { return data_.empty(); }
  void fit_reference(Case& spec) const override;
  std::unique_ptr<WorkerCase> start_case(const CaseContext& context,
                                         CaseResources& resources) override;

  /// Null without data, and for a case that is too long for the model.
  [[nodiscard]] const EncodedData* data_for(const Case& spec) const;

 private:
  std::map<std::optional<int>, EncodedData> data_;  // By sequence length.
  std::map<std::string, DataGrades> grades_;        // By shape.
};

}  // namespace mlrace
