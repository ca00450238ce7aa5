#pragma once

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// The top of the HTML report: the model, what to take and what that gains, all that qualifies it,
/// and the command to run next.
Document answer_of(const Run& run);

}  // namespace mlrace
