#pragma once

#include "domain/catalogue.hpp"
#include "support/files.hpp"

namespace mlrace {

/// Reads catalogue.toml and the lists of presets and suites from the `data` folder. Throws Error.
Catalogue load_catalogue(const Path& data);

}  // namespace mlrace
