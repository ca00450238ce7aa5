#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/run.hpp"

namespace mlrace {

/// One row of an answer.
struct Finding {
  std::string subject;  ///< A contender, a workload, a model, a shape, or "all".
  Estimate estimate;
  std::size_t cases = 0;
  Figure published;
  std::string remark;
};

/// What a run says on one of its plan's questions.
struct Answer {
  Question question;
  std::string unit;
  std::vector<Finding> findings;  ///< Empty if the run holds nothing on it.
  Strings left_out;               ///< Each case that does not count, and why.
};

/// The answers to the questions of the run's plan, from its finished cases. See docs/plans.md.
std::vector<Answer> answer_questions(const Run& run);

}  // namespace mlrace
