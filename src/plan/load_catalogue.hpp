#pragma once

#include "core/catalogue.hpp"
#include "core/files.hpp"

namespace mlrace {

/// Reads catalogue.toml and the lists of presets and suites from the `data` folder. Throws Error.
Catalogue load_catalogue(const Path& data);

}  // namespace mlrace
