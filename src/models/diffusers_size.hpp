#pragma once

#include <optional>

#include "domain/case.hpp"
#include "models/footprint.hpp"
#include "support/json.hpp"

namespace mlrace {

/// The size of a pipeline's UNet, or in training that of its image encoder. Empty for any other
/// denoiser.
std::optional<ModelSize> diffusion_size(const Json& config, const Case& spec);

}  // namespace mlrace
