#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "domain/result.hpp"

namespace mlrace {

/// When a contender that starts more slowly than a plainer rival has made up for it.
struct BreakEven {
  const Result* contender = nullptr;
  const Result* rival = nullptr;
  double extra_ms = 0;   ///< In loading and in the first call.
  double saving_ms = 0;  ///< In each later call.
  /// Empty if it saves nothing.
  std::optional<std::int64_t> calls;
  bool is_saving_shown = false;  ///< Whether the two ratios' intervals are apart.
};

/// The rival is the same framework in eager mode, or else PyTorch's, or else the quickest starter.
std::vector<BreakEven> break_evens_in(const CaseResult& outcome);

}  // namespace mlrace
