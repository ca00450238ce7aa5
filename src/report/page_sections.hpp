#pragma once

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

// The parts of the HTML report on one run that need no script.

Document answer_of(const Run& run);
Document break_evens_of(const Run& run);
/// Every result that is not ok, with its reason.
Document failures_of(const Run& run);
Document results_of(const Run& run);
Document setup_of(const Run& run);

}  // namespace mlrace
