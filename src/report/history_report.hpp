#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "analysis/history.hpp"
#include "report/document.hpp"

namespace mlrace {

/// A sentence for each lasting change.
Document changes_document(std::span<const Series> all);
/// Those, and then a row for each series.
Document history_document(std::span<const Series> all);
nlohmann::ordered_json history_json(std::span<const Series> all);

}  // namespace mlrace
