#pragma once

#include <limits>
#include <optional>

#include "domain/case.hpp"
#include "support/units.hpp"

namespace mlrace {

/// The counts of values that a model's config implies for one case.
struct ModelSize {
  double parameters = 0;  ///< Of the part that the step runs.
  double working = 0;     ///< For one sample, at the widest point of a forward pass.
  double saved = 0;       ///< For one sample, kept for the backward pass.
  std::optional<int> max_tokens;
  std::optional<int> image_size;  ///< Set if the model takes images, and no sequence.
};

/// A case's memory, reckoned from the config alone: no framework has to be installed for it.
struct Footprint {
  ModelSize size;
  Bytes least = 0;     ///< No stack needs less.
  Bytes expected = 0;  ///< The peak of PyTorch in eager mode.
};

/// The memory that a model of this size takes at the case's batch, precision and task.
Footprint estimate_footprint(const ModelSize& size, const Case& spec);

/// `value` as a whole number, capped so that a few such can be added.
template <typename Whole>
Whole capped(double value) {
  return static_cast<Whole>(
      std::min(value, static_cast<double>(std::numeric_limits<Whole>::max()) / 4));
}

}  // namespace mlrace
