#pragma once

#include "core/result.hpp"
#include "report/document.hpp"

namespace mlrace {

/// A case's results, the fastest first, with the columns that its task and precision call for.
Grid case_table(const CaseResult& outcome, Protocol protocol);

/// Whether the table marks the result's first call as served from a cache.
bool found_compiled_code(const Result& result);

}  // namespace mlrace
