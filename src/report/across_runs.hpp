#pragma once

#include <span>

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

// What the HTML report says of several runs, which are in order of time.

/// Its id, and whether it was imported.
std::string run_label(const Run& run);

/// The lasting changes, and each machine's last run against the one before; nothing for a single
/// run.
Document across_answer(std::span<const Run> runs);
/// Every median, with a column for each run.
Document across_table(std::span<const Run> runs);

}  // namespace mlrace
