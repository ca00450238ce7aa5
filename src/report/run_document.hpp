#pragma once

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// What a reader must know before any of the run's figures.
Document run_preamble(const Run& run);

/// A run for people: a table and a verdict for each case, a winner map for each sweep, and a
/// summary if its plan asks questions.
Document run_document(const Run& run);

}  // namespace mlrace
