#pragma once

#include "domain/result.hpp"
#include "report/document.hpp"

namespace mlrace {

/// `trade_off` has only speed, memory and error.
enum class Columns { all, trade_off };

/// A case's results, the fastest first, with the columns that its task and precision call for.
Table case_table(const CaseResult& outcome, Protocol protocol, Columns shown = Columns::all);

/// What stands under that table: the verdict, the advice, and all that qualifies them.
Document case_conclusion(const CaseResult& outcome, const Rules& rules);

/// Whether the table marks the result's first call as served from a cache.
bool found_compiled_code(const Result& result);

}  // namespace mlrace
