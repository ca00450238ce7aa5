#pragma once

#include "domain/result.hpp"
#include "report/document.hpp"

namespace mlrace {

/// A case's results, the fastest first, with the columns that its task and precision call for.
Table case_table(const CaseResult& outcome, Protocol protocol);

/// What stands under that table: the verdict, the advice, and at most one more line.
Document case_conclusion(const CaseResult& outcome, const Rules& rules);
/// What else a careful reader should know of the case.
Document case_notes(const CaseResult& outcome);
/// The conclusion, the notes and the inputs, where there is room for all.
Document case_in_full(const CaseResult& outcome, const Rules& rules);

/// Whether the table marks the result's first call as served from a cache.
bool found_compiled_code(const Result& result);

}  // namespace mlrace
