#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "domain/run.hpp"

namespace mlrace {

/// All that the report's scripts draw, ready to show: they work nothing out.
nlohmann::ordered_json chart_data(std::span<const Run> runs);

}  // namespace mlrace
