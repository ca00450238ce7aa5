#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "agreement/output_check.hpp"
#include "domain/precision.hpp"

namespace mlrace {

/// How far a contender may be from the reference in one comparison.
struct Tolerance {
  /// The limit, if either side ran below fp32.
  std::optional<double> reduced_limit;
  /// Measures the reference's own distance from fp64. That takes a launch, so it is called only for
  /// an error that rounding might explain.
  std::function<double()> reference_error;
  /// The case's inputs, whose padding does not count.
  std::optional<Path> inputs;
};

/// What it means for a contender to agree with the reference. Each task names one.
class Comparator {
 public:
  virtual ~Comparator() = default;

  /// How many of a launch's first calls are compared.
  [[nodiscard]] virtual int calls_to_check() const { return 1; }

  /// The error between two files of outputs, as one number. Throws Error.
  [[nodiscard]] virtual double distance(const Path& expected, const Path& actual,
                                        const std::optional<Path>& inputs) const;

  /// What that number is, for a message.
  [[nodiscard]] virtual std::string_view measure() const { return "relative L2"; }

  /// Throws Error if an output is missing or cannot be read, which is a mismatch too.
  [[nodiscard]] virtual OutputCheck compare(const OutputFiles& expected, const OutputFiles& actual,
                                            const Tolerance& tolerance) const;
};

/// The plain Comparator: all outputs must be the same.
const Comparator& tensor_comparator();

/// The least limit in fp32. Honest stacks differ by about 1e-6, and the smallest real mistakes by
/// 1e-4.
constexpr double kFp32Limit = 1e-5;

/// The error that a precision below fp32 is allowed; empty for any other.
std::optional<double> reduced_limit(const Precision& precision);

}  // namespace mlrace
