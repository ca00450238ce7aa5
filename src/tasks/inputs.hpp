#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "domain/case.hpp"
#include "domain/input_recipe.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The names of all the inputs that mlrace can make.
Strings known_inputs();
/// Those to feed a model that takes `accepted`; empty if its main input is not a known one.
Strings inputs_to_feed(const Strings& accepted);

/// The case as it applies to this model: without a sequence length if no input has one, and with
/// the size of its images.
Case fit_to_inputs(Case spec, const InputRecipe& recipe);
/// How many values the case's inputs hold.
double count_input_values(const InputRecipe& recipe, const Case& spec);

/// Writes the inputs as a safetensors file, with all that the task adds to them. Throws Error.
void write_inputs(const InputRecipe& recipe, const Case& spec, const Path& file);

}  // namespace mlrace
