#pragma once

#include <optional>
#include <string_view>

#include "agreement/output_check.hpp"
#include "agreement/tolerance.hpp"

namespace mlrace {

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

}  // namespace mlrace
