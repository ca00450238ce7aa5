#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/json.hpp"

namespace mlrace {

// Reading and changing a model's config. All that can fail throws InputError.

/// Refuses a file over 4 MiB, and any JSON but an object.
Json read_json_object(const Path& file);

/// The first of `keys` that is a positive number, since libraries spell one size in many ways.
double config_number(const Json& config, std::initializer_list<const char*> keys,
                     double otherwise = 0);
/// The numbers in the list at `key`.
std::vector<double> config_numbers(const Json& config, const char* key);

/// Lowers each count of layers to `layers`. False if the config has none.
bool cut_layers(Json& config, int layers, const std::string& model);

/// Sets the value at `path`, whose keys are joined by dots, to what the user typed.
void override_value(Json& config, const std::string& path, const std::string& text,
                    const std::string& model);

}  // namespace mlrace
