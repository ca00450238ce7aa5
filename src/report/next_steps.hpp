#pragma once

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// The command that goes on with the run's unresolved races; or nothing.
Document how_to_settle(const Run& run);

/// The command that writes the chosen contender's recipe, if it has one.
Document how_to_take_it(const Run& run);

/// That, and the commands that put the run's answer to use.
Document next_steps(const Run& run);

}  // namespace mlrace
