#pragma once

#include <optional>
#include <string>

#include "provision/fetch.hpp"

namespace mlrace {

/// What it takes to read, seed and check a model of this type.
PythonNeeds preparing_needs(const std::string& model_type, const Catalogue& catalogue);

/// The source's config, reshaped as the model asks. Throws InputError.
nlohmann::ordered_json config_for(const Model& model, const ModelFiles& files);

/// Needs no weights. Throws InputError, and Failure if no stack could run the model.
Signature read_signature(const Model& model, const ModelFiles& files, const SetupContext& setup,
                         PythonPool& pythons);

}  // namespace mlrace
