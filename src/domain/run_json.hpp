#pragma once

#include "domain/json.hpp"

namespace mlrace {

/// The public JSON of a run, less what is worked out from it for display.
Json run_to_json(const Run& run);

/// Its inverse. Throws Error, with the key at fault.
Run run_from_json(Json json);

}  // namespace mlrace
