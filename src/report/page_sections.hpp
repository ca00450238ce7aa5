#pragma once

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

// The parts of the HTML report on one run that need no script. Each is empty if it has nothing to
// say.

/// After how many calls each slow starter has caught up.
Document break_evens_of(const Run& run);
/// Every result that is not ok, with its reason.
Document failures_of(const Run& run);
/// Every timed result, in one table.
Document results_of(const Run& run);
/// The machine, the versions and the command.
Document setup_of(const Run& run);

}  // namespace mlrace
