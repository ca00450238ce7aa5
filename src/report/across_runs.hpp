#pragma once

#include <span>

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

// What the HTML report says of several runs, which are in order of time.

/// For each run, a name that those of the same hardware share.
Strings machine_labels(std::span<const Run> runs);
/// Its id, and whether it was imported.
std::string run_label(const Run& run);

/// What changed on each machine from its last run but one; nothing for a single run.
Document across_answer(std::span<const Run> runs);
/// Every median, with a column for each run.
Document across_table(std::span<const Run> runs);

}  // namespace mlrace
