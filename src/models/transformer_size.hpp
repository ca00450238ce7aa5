#pragma once

#include <optional>

#include "domain/case.hpp"
#include "models/footprint.hpp"
#include "support/json.hpp"

namespace mlrace {

/// The size that a transformer's config implies. Empty unless it gives the width and the depth.
std::optional<ModelSize> transformer_size(const Json& config, const Case& spec);

}  // namespace mlrace
