#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/fields.hpp"

namespace mlrace {

/// One of a model's several outputs. They pass through every runtime side by side, in one row for
/// each example, and are parted again before anything compares or reads them.
struct NamedOutput {
  std::string name;
  std::vector<std::int64_t> shape;  ///< After the batch. One extent may be -1, for the sequence.

  [[nodiscard]] std::int64_t size() const {
    return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }
  MLRACE_FIELDS(name, shape)
};

using NamedOutputs = std::vector<NamedOutput>;

/// With the length of the sequence that a row of `width` values implies. Throws Error.
inline NamedOutputs fit_to_row(NamedOutputs outputs, std::int64_t width) {
  std::int64_t fixed = 0;
  std::int64_t a_position = 0;
  for (const NamedOutput& output : outputs)
    (output.size() < 0 ? a_position : fixed) += std::abs(output.size());
  const std::int64_t length = a_position == 0 ? 0 : (width - fixed) / a_position;
  if (length < 0 || fixed + length * a_position != width)
    throw Error("its {} values for an example are not those of the model's outputs", width);
  for (NamedOutput& output : outputs) std::ranges::replace(output.shape, -1, length);
  return outputs;
}

}  // namespace mlrace
