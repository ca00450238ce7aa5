#pragma once

#include <optional>

#include "domain/failure.hpp"
#include "domain/input_recipe.hpp"
#include "race/process_runner.hpp"

namespace mlrace {

/// Writes the case's inputs to `resources.inputs`. Where their values are guesswork, it tries one
/// range after another on `worker`, until the model runs and its outputs are numbers. If it runs on
/// none, the Failure that comes back applies to every contender.
std::optional<Failure> provide_inputs(InputRecipe recipe, const Case& spec,
                                      const WorkerSpec& worker, const CaseResources& resources,
                                      Progress& progress);

}  // namespace mlrace
