#pragma once

#include <string>

#include "core/run.hpp"

namespace mlrace {

/// One row for each result. A figure that was not measured is an empty field.
std::string render_csv(const Run& run);

}  // namespace mlrace
