#pragma once

#include <string>

#include "mlrace/bundle.hpp"

namespace mlrace {

/// The example that a line of `mlrace predict` holds. Throws Error.
Bundle::Example example_in(const std::string& line, Bundle::Medium medium);

}  // namespace mlrace
