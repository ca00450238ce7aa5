#pragma once

#include <optional>
#include <vector>

#include "domain/plan.hpp"

namespace mlrace {

/// Follows the calls of one launch, and says when its warm-up is over.
class WarmUp {
 public:
  /// `allowance` is this contender's part of the budget for warming up, if there is a budget.
  WarmUp(const Rules& rules, std::optional<Seconds> allowance, Seconds first_call);

  void add(Seconds call);

  [[nodiscard]] bool is_over() const;
  [[nodiscard]] bool has_settled() const;
  /// The best guess at a steady step: the fastest call, as disturbances only add time.
  [[nodiscard]] Seconds step_time() const;
  /// How much of the time after the first call went on calls that were still cold. Like the first
  /// call, that is a cost of compiling and not of timing.
  [[nodiscard]] Seconds cold_time() const;

 private:
  const Rules& rules_;
  std::optional<Seconds> allowance_;
  std::vector<double> seconds_;
  Seconds spent_{};
};

}  // namespace mlrace
