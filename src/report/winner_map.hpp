#pragma once

#include "core/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// Adds a batch-by-sequence map of the fastest for each model and precision with several shapes.
void add_winner_maps(Document& document, const Run& run);

}  // namespace mlrace
