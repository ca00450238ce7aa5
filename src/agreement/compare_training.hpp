#pragma once

#include <optional>

#include "agreement/output_check.hpp"

namespace mlrace {

constexpr int kTrainingCallsToCheck = 3;

struct TrainingRules {
  /// Libraries draw adapters differently, so under LoRA only the first loss can be compared.
  bool only_adapters = false;
  /// The limit of a precision below fp32, whose rounding soon leads training another way.
  std::optional<double> reduced_limit;
};

/// Whether the losses follow the reference's, and the right weights moved. Errors are relative to
/// the reference's first loss. Throws Error if a loss is missing or cannot be read.
OutputCheck compare_training(const OutputFiles& reference, const OutputFiles& candidate,
                             const TrainingRules& rules);

}  // namespace mlrace
