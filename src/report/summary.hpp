#pragma once

#include <nlohmann/json_fwd.hpp>

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// Adds the answers to the plan's questions, if it has any.
void add_summary(Document& document, const Run& run);

/// The same answers, for the JSON.
nlohmann::ordered_json summary_json(const Run& run);

}  // namespace mlrace
