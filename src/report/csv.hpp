#pragma once

#include <string>

#include "analysis/comparison.hpp"

namespace mlrace {

/// One row for each result. A figure that was not measured is an empty field.
std::string render_csv(const Run& run);
/// One row for each pair of results.
std::string render_csv(const Comparison& comparison);

/// The layout of Hugging Face's 2019 script, for a run of one contender: a row for each model, a
/// column for each shape, and the mean in seconds or N/A.
std::string render_legacy_csv(const Run& run);

}  // namespace mlrace
