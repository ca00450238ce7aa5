#pragma once

#include <optional>
#include <span>

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// Machines and contenders together, by cost or else by energy. Empty unless several machines did
/// the same job. Without a `latency_limit`, the tightest of the runs' own holds.
Document cost_document(std::span<const Run> runs, std::optional<Seconds> latency_limit);

}  // namespace mlrace
