#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/json.hpp"

namespace mlrace {

// Reading and changing a model's config. All that can fail throws InputError.

constexpr Bytes kLargestConfig = 4 * kMiB;

/// Python writes Infinity and NaN, which JSON lacks. They become {"__float__": "Infinity"} and the
/// like, which is how transformers 5 saves them. Throws InputError.
Json read_json_object(const Path& file);
/// Spells such numbers as Python does, which every version of transformers reads.
void write_config(const Path& file, const Json& config);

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
