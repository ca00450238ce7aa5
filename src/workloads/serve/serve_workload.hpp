#pragma once

#include "workloads/serve/served_prompts.hpp"
#include "workloads/workload.hpp"

namespace mlrace {

/// Requests to servers under load. Their answers are checked as they run.
class ServeWorkload final : public Workload {
 public:
  [[nodiscard]] Case fit_case(Case spec, const Signature& model) const override;
  [[nodiscard]] bool runs_on_workers() const override { return false; }
  void prepare(const Preparation& model) override;
  [[nodiscard]] bool follows_recipe() const override { return false; }
  /// Throws InputError if a key cannot be had.
  CaseResult race(const CaseRace& served, const std::function<CaseResult()>& on_workers) override;

 private:
  std::shared_ptr<const ServedPrompts> prompts_;
};

}  // namespace mlrace
