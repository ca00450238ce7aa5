#pragma once

#include "domain/tuning_summary.hpp"
#include "report/document.hpp"

namespace mlrace {

/// What was shipped, its gain, its quality and how to call it; then what was rejected, and why.
Document tuning_document(const TuningSummary& summary);

}  // namespace mlrace
