#pragma once

#include <string>
#include <vector>

#include "domain/run.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The HTML report on one or more runs, each with some results. It holds all that it needs, and
/// takes its style, scripts and chart library from `data`. Machines are ranked within
/// `latency_limit`.
std::string render_page(std::vector<Run> runs, const Path& data,
                        std::optional<Seconds> latency_limit = std::nullopt);

}  // namespace mlrace
