#pragma once

#include <functional>
#include <optional>

#include "domain/precision.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The least limit in fp32. Honest stacks differ by about 1e-6, and the smallest real mistakes by
/// 1e-4.
constexpr double kFp32Limit = 1e-5;

/// The least error that a precision below fp32 is allowed; empty for any other.
std::optional<double> reduced_limit(const Precision& precision);

/// The precision of PyTorch's that stands for one below fp32.
Precision nearest_in_reference(const Precision& precision);

/// The limit for a precision below fp32, where the reference itself is `own_error` from fp32 in the
/// nearest one. Rounding adds up with depth, so no one limit suits all models.
double scaled_limit(const Precision& precision, double own_error);

/// How far a contender may be from the reference in one comparison.
struct Tolerance {
  /// The least limit, if either side ran below fp32.
  std::optional<double> reduced_limit;
  /// Measures the reference's own distance from fp64. That takes a launch, so it is called only for
  /// an error that rounding might explain.
  std::function<double()> reference_error;
  /// The case's inputs, whose padding does not count.
  std::optional<Path> inputs;
  /// Measures how far the limit below fp32 rises for this model. Empty if it does not.
  std::function<double()> scaled_limit;

  /// The limit below fp32 to hold `error` to. It is measured only if the least will not do.
  [[nodiscard]] double reduced_limit_for(double error) const {
    const double least = reduced_limit.value_or(kFp32Limit);
    return error > least && scaled_limit ? scaled_limit() : least;
  }
};

}  // namespace mlrace
