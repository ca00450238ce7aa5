#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/document.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// The trade-off of speed, error and memory in each stage, and then the winner.
Document tuning_document(const Tuning& tuning);
/// The same, with each stage's whole case.
nlohmann::ordered_json tuning_json(const Tuning& tuning);

}  // namespace mlrace
