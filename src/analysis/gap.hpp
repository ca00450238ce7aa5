#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/result.hpp"

namespace mlrace {

/// The difference that an explanation is sorted by. With one contender, it is all of its time.
class TimeGap {
 public:
  /// Between the fastest that was profiled, and the baseline or else the slowest. The outcome's
  /// explanation must have parts.
  TimeGap(const CaseResult& outcome, const Explanation& explanation, const Rules& rules);

  /// Those that were profiled, the fastest first.
  [[nodiscard]] const Strings& contenders() const { return contenders_; }
  [[nodiscard]] const std::string& slower() const { return slower_; }
  [[nodiscard]] const std::optional<std::string>& faster() const { return faster_; }

  /// What the part adds to it. That is negative where the slower one is ahead.
  [[nodiscard]] double ms_in(const Part& part) const;
  [[nodiscard]] double share_of(const Part& part) const { return ms_in(part) / ms_in(total_); }
  [[nodiscard]] const Part& total() const { return total_; }

  /// By their size in the gap, whichever way they count.
  [[nodiscard]] std::vector<Part> sorted(std::vector<Part> parts) const;

  /// One part for the same module in all layers, with * for their numbers. A layer that makes far
  /// more of the gap than its like stays apart.
  [[nodiscard]] std::vector<Part> folded(const std::vector<Part>& parts) const;

 private:
  Strings contenders_;
  std::string slower_;
  std::optional<std::string> faster_;
  Part total_;
};

/// The part's least time over the contender's. Empty below fp32, where the ceilings do not apply,
/// and where the contender runs some of its products under another name.
Figure roofline_share(const Part& part, const CaseResult& outcome, const std::string& contender);

/// The parts' sums for each phase, in order; none if the step has only one.
std::vector<Part> sum_by_phase(const std::vector<Part>& parts);

}  // namespace mlrace
