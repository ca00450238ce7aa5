#pragma once

#include <string>

#include "run/context.hpp"
#include "support/options.hpp"
#include "tune/tune_progress.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// Searches the frameworks for the one case in `options`, and writes the winner into `folder` as
/// recipe.py. Throws Error and Interrupted.
Tuning tune_recipe(const Options& options, const Path& folder, const std::string& command,
                   const Context& context, TuneProgress& progress);

std::vector<Leg> legs_of_recipe(const Options& options);

}  // namespace mlrace
