#include "report/case_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/advice.hpp"
#include "domain/figures.hpp"
#include "report/data_report.hpp"
#include "report/sentence.hpp"
#include "support/names.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {
namespace {

std::string latency_interval(const Latency& latency) {
  return latency.low ? format_figure(latency.low) + "-" + format_figure(latency.high) : "-";
}

std::string ratio(const Estimate& ratio, bool is_leader) {
  if (!ratio.value) return "-";
  if (is_leader || !ratio.low || !ratio.high) return fmt::format("{:.2f}x", *ratio.value);
  return fmt::format("{:.2f}x ({:.2f}-{:.2f})", *ratio.value, *ratio.low, *ratio.high);
}

std::string efficiency(const Estimate& share) {
  if (!share.value) return "-";
  if (!share.low || !share.high) return fmt::format("{:.0f}%", 100 * *share.value);
  return fmt::format("{:.0f}% ({:.0f}-{:.0f})", 100 * *share.value, 100 * *share.low,
                     100 * *share.high);
}

std::string agreement(const Agreement& agreement, bool with_error) {
  const std::string state(name_of(agreement.state));
  return with_error && agreement.error ? fmt::format("{} {:.1e}", state, *agreement.error) : state;
}

std::string error_title(const CaseResult& outcome) {
  const auto& results = outcome.results;
  const auto has_error = [](const Result& result) { return result.agreement.error.has_value(); };
  for (const Result& result : results) {
    if (const auto& reference = result.agreement.reference_precision)
      return std::ranges::any_of(results, has_error) ? "error vs " + reference->name() : "output";
  }
  return "error vs fp32";
}

// Calls `column` with each of the table's columns, and with the result's cell in it.
void for_each_column(const CaseResult& outcome, const Result& result, Protocol protocol,
                     Columns shown, auto&& column) {
  const auto add = [&](const FigureSpec& spec, const std::string& mark = "") {
    column({spec.compact_title(), true, spec.compact.drop_priority},
           mark + spec.compact_text(result));
  };
  const Case& spec = outcome.spec;
  const TaskDefinition& task = definition_of(spec.task);
  const Strings& fastest = outcome.verdict.fastest;

  column({"contender"}, result.name);
  if (protocol == Protocol::classic) {
    add(figure::kMean);
    add(figure::kStdev);
  } else {
    add(figure::kMedian);
    column({"95% interval", true, 3}, latency_interval(result.latency_ms));
  }
  if (medians_mislead(outcome))
    column({"comparable ms", true}, format_figure(comparable_ms(result, outcome)));
  column({"vs fastest"}, ratio(result.ratio, !fastest.empty() && fastest.front() == result.name));
  if (shown == Columns::all) {
    for (const FigureSpec& speed : task.speed_figures(spec)) add(speed);
  }
  for_each_quality_column(outcome, result, column);
  if (outcome.work) {
    add(figure::kFlopRate);
    add(figure::kRooflineShare);
  }
  if (spec.replicas > 1) column({"scaling"}, efficiency(result.scaling_efficiency));
  for (const FigureSpec& other : task.other_figures()) add(other);
  if (shown == Columns::all) {
    add(figure::kLoad, result.load_overlapped ? "~" : "");
    add(figure::kFirstCall, fmt::format("{}{}", result.first_call_overlapped ? "~" : "",
                                        found_compiled_code(result) ? "*" : ""));
  }
  add(peak_memory_figure(spec));
  if (spec.on_gpu()) add(figure::kEnergy);
  const auto has_share = [](const Result& one) {
    return figure::kQuantizedShare.of(one).has_value();
  };
  if (std::ranges::any_of(outcome.results, has_share)) add(figure::kQuantizedShare);
  const bool is_reduced = spec.precision != Precision::fp32 || shown == Columns::trade_off;
  column({is_reduced ? error_title(outcome) : "output"}, agreement(result.agreement, is_reduced));
}

Table::Row row_of(const Result& result, const CaseResult& outcome, Protocol protocol,
                  Columns shown) {
  if (result.status != Status::ok) {
    return {{result.name},
            is_failure(result.status) ? Tone::bad : Tone::quiet,
            fmt::format("{}: {}", name_of(result.status), result.reason.value_or(""))};
  }
  Table::Row row{.tone = contains(outcome.verdict.fastest, result.name) ? Tone::good : Tone::plain};
  for_each_column(outcome, result, protocol, shown,
                  [&](const Table::Column& /*column*/, std::string cell) {
                    row.cells.push_back(std::move(cell));
                  });
  return row;
}

}  // namespace

Table case_table(const CaseResult& outcome, Protocol protocol, Columns shown) {
  Table table;
  for_each_column(outcome, {}, protocol, shown,
                  [&](const Table::Column& column, const std::string& /*cell*/) {
                    table.columns.push_back(column);
                  });
  std::vector<const Result*> ranked;
  ranked.reserve(outcome.results.size());
  for (const Result& result : outcome.results) ranked.push_back(&result);
  std::ranges::stable_sort(ranked, {}, [](const Result* result) {
    return std::pair(result->status != Status::ok, result->ratio.value.value_or(HUGE_VAL));
  });
  for (const Result* result : ranked)
    table.rows.push_back(row_of(*result, outcome, protocol, shown));
  return table;
}

Document case_conclusion(const CaseResult& outcome, const Rules& rules) {
  const auto advice = advice_sentence(outcome, rules);
  const bool any_ranked = outcome.verdict.kind != VerdictKind::none;
  Document document{
      Paragraph{any_ranked ? verdict_sentence(outcome, rules) : "Nothing was measured.",
                advice ? Tone::plain : Tone::strong}};
  if (advice) document.emplace_back(Paragraph{*advice, Tone::strong});
  if (medians_mislead(outcome)) {
    document.emplace_back(Paragraph{
        "The medians are from different rounds. A comparable time is the leader's median times the "
        "ratio, which is from the same rounds.",
        Tone::quiet});
  }
  for (const std::string& caveat : outcome.verdict.caveats)
    document.emplace_back(Paragraph{caveat, Tone::warning});
  std::ranges::move(describe_inputs(outcome), std::back_inserter(document));
  return document;
}

bool found_compiled_code(const Result& result) {
  return setting_of(result.effective, setting::kCompileCache) == "warm";
}

}  // namespace mlrace
