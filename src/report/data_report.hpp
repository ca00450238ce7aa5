#pragma once

#include <functional>
#include <string>

#include "domain/result.hpp"
#include "report/document.hpp"

namespace mlrace {

using ColumnSink = std::function<void(const Table::Column&, std::string cell)>;

/// Calls `column` with each of the case's columns of quality, if it has any, and with the result's
/// cell in it.
void for_each_quality_column(const CaseResult& outcome, const Result& result,
                             const ColumnSink& column);

/// How each contender continued the prompt; empty if that is not known.
Document sample_table(const CaseResult& outcome);

/// What the case ran on, and how much of the user's texts or data that was. It holds none of them.
Document describe_inputs(const CaseResult& outcome);

}  // namespace mlrace
