#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/case.hpp"
#include "domain/run.hpp"

namespace mlrace {

/// Where a contender's largest batch lies, as far as a search has come.
struct BatchBounds {
  const CaseResult* largest = nullptr;  ///< The case of the largest batch that it ran.
  const CaseResult* best = nullptr;     ///< That of its best throughput.
  const CaseResult* refused = nullptr;  ///< That of the smallest batch that it did not run.
  std::optional<int> next;              ///< The batch to try; empty once it is known.
};

/// The search of --batch max among the cases that differ only in their batch. It doubles the batch
/// and then bisects. All its state is the run's finished cases, so it can be resumed.
class BatchSearch {
 public:
  BatchSearch(const Run& run, const Case& member);

  /// By batch.
  [[nodiscard]] const std::vector<const CaseResult*>& trials() const { return trials_; }
  [[nodiscard]] const std::map<std::string, BatchBounds>& bounds() const { return bounds_; }
  [[nodiscard]] std::optional<int> next_batch() const;
  /// The contenders of which this batch would tell nothing new.
  [[nodiscard]] Strings settled_at(int batch) const;

 private:
  std::vector<const CaseResult*> trials_;
  std::map<std::string, BatchBounds> bounds_;
};

/// One for each combination of the plan's other axes.
std::vector<BatchSearch> batch_searches(const Run& run);

}  // namespace mlrace
