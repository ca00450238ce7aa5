#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/run.hpp"
#include "support/files.hpp"

namespace mlrace {

/// What `tune` tried, and what it chose.
struct Tuning {
  /// One race, of one case.
  struct Stage {
    std::string title;
    Run run;

    [[nodiscard]] const CaseResult& outcome() const { return run.cases.begin()->second; }
  };

  std::vector<Stage> stages;
  std::vector<Result> excluded;  ///< Those that never raced, with the reasons.
  /// By contender, over all the sample texts, where one batch does not hold them.
  std::map<std::string, double> errors;
  std::optional<Contender> winner;
  Result result;     ///< The winner's, in the last stage.
  Estimate speedup;  ///< PyTorch's time over the winner's, in the last stage.
  Path bundle;

  [[nodiscard]] Figure error_of(const Result& one) const {
    return errors.contains(one.name) ? errors.at(one.name) : one.agreement.error;
  }
};

}  // namespace mlrace
