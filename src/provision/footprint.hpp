#pragma once

#include <optional>

#include <nlohmann/json_fwd.hpp>

#include "domain/case.hpp"
#include "support/units.hpp"

namespace mlrace {

/// A case's size, reckoned from the config alone: no framework has to be installed for it.
struct Footprint {
  double parameters = 0;  ///< Of the part that the step runs.
  Bytes least = 0;
  Bytes expected = 0;  ///< The peak of PyTorch in eager mode.
  std::optional<int> max_tokens;
  std::optional<int> image_size;  ///< Set if the model takes images, and no sequence.
};

/// Empty unless the model is a transformer or a UNet whose config gives its sizes.
std::optional<Footprint> estimate_footprint(const nlohmann::ordered_json& config, const Case& spec);

}  // namespace mlrace
