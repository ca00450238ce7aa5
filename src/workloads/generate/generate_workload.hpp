#pragma once

#include "workloads/generate/passage.hpp"
#include "workloads/workload.hpp"

namespace mlrace {

/// A model that continues a prompt, graded by its perplexity if it reads text.
class GenerateWorkload final : public Workload {
 public:
  void prepare(const Preparation& model) override;
  std::unique_ptr<WorkerCase> start_case(const CaseContext& context,
                                         CaseResources& resources) override;

  /// Null if the model reads no text.
  [[nodiscard]] const Passage* passage() const { return passage_.get(); }

 private:
  std::shared_ptr<Passage> passage_;
};

}  // namespace mlrace
