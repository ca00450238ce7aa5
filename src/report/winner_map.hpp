#pragma once

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// The fastest in a few words: "a", "a = b" for a tie, "a ~ b" if too close to call, or "a?".
std::string winner_label(const CaseResult& outcome);

/// Adds a batch-by-sequence map of the fastest for each model and precision with several shapes.
void add_winner_maps(Document& document, const Run& run);

}  // namespace mlrace
