#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tune/tuning.hpp"

namespace mlrace {

/// What `tune --format json` prints, with each stage's whole case.
nlohmann::ordered_json tuning_json(const Tuning& tuning);

}  // namespace mlrace
