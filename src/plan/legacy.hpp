#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/plan_file.hpp"

namespace mlrace {

/// The flags of Hugging Face's benchmark script of 2019.
std::span<const OptionSpec> legacy_options();

/// One framework's part of such an invocation.
struct LegacyRun {
  std::string framework;
  Options options;
};

struct LegacyPlan {
  std::vector<LegacyRun> runs;  ///< In the script's order: PyTorch, then TensorFlow.
  Strings idle_flags;           ///< Those of a framework that was not asked for.
};

/// The runs that the flags stand for. `study` gives the models and the grid. Throws InputError.
LegacyPlan plan_legacy(const Options& flags, const PlanFile& study);

}  // namespace mlrace
