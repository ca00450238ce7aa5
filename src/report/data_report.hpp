#pragma once

#include <functional>
#include <string>

#include "domain/figures.hpp"
#include "domain/result.hpp"
#include "report/document.hpp"

namespace mlrace {

Table::Column column_for(const FigureSpec& spec);

using ColumnSink = std::function<void(const Table::Column&, std::string cell)>;

/// Calls `column` with each of the case's columns of quality, if it has any, and with the result's
/// cell in it.
void for_each_quality_column(const CaseResult& outcome, const Result& result,
                             const ColumnSink& column);

/// How each contender continued the prompt; empty if that is not known.
Document sample_table(const CaseResult& outcome);

/// What the case ran on, and how much of the user's texts or data that was. It holds none of them.
Document describe_inputs(const CaseResult& outcome);

/// Names those that were not shown to be within the limit, and what more examples could gain.
std::optional<std::string> unproven_sentence(const CaseResult& outcome);

/// What it would take to show the limit for an unproven contender, and that it would then be so
/// many times as fast as `taken`, if it would.
std::string prospect_sentence(const Result& unproven, const Result* taken, double limit);

}  // namespace mlrace
