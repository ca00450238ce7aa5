#pragma once

#include <string>

#include "run/context.hpp"
#include "support/options.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// Finds the fastest way to run the one case in `options`, and writes it into `folder`, as a bundle
/// or as a recipe. Its races are stored as one run. If nothing runs, there is no winner. Throws
/// Error and Interrupted.
Tuning tune(const Options& options, const Path& folder, const std::string& command,
            const Context& context);

}  // namespace mlrace
