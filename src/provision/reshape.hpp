#pragma once

#include <nlohmann/json_fwd.hpp>

#include "domain/model.hpp"

namespace mlrace {

/// Cuts the config down to its first `layers` layers. Throws InputError if it has fewer.
void keep_layers(nlohmann::ordered_json& config, int layers, const std::string& model);

/// Changes a config as the model's --layers, --image-size and --override ask. Throws InputError.
void reshape(nlohmann::ordered_json& config, const Model& model);

}  // namespace mlrace
