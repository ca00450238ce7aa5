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

std::string highest_rate(const Result& result) {
  using namespace figure;
  if (!kMaxRateLow.of(result)) return kMaxRate.text(result);
  return fmt::format("{} ({}-{})", kMaxRate.text(result), kMaxRateLow.text(result),
                     kMaxRateHigh.text(result));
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

bool is_known_of_any(const FigureSpec& spec, const CaseResult& outcome) {
  return std::ranges::any_of(outcome.results,
                             [&](const Result& one) { return spec.of(one).has_value(); });
}

// The last columns: memory, sizes and agreement.
void for_each_size_column(const CaseResult& outcome, const Result& result, auto& column) {
  const auto add = [&](const FigureSpec& spec) {
    column(column_for(spec), spec.compact_text(result));
  };
  const auto add_if_known = [&](const FigureSpec& spec) {
    if (is_known_of_any(spec, outcome)) add(spec);
  };
  const Case& spec = outcome.spec;
  if (spec.load.is_set()) {
    add_if_known(figure::kLoad);
    add_if_known(figure::kPeakHost);
    column({"output"}, agreement(result.agreement, /*with_error=*/false));
    return;
  }
  add(peak_memory_figure(spec));
  if (spec.on_gpu()) add(figure::kEnergy);
  const bool is_reduced = spec.precision != Precision::fp32 ||
                          std::ranges::any_of(outcome.results, [](const Result& one) {
                            return one.entered_in.value_or(Precision()) != Precision::fp32;
                          });
  add_if_known(figure::kCacheSize);
  if (is_reduced) {
    add_if_known(figure::kBitsPerWeight);
    add_if_known(figure::kFileSize);
  }
  if (outcome.passage) {  // Its perplexity says more than the error of one token's logits.
    column({"output", false, 1}, agreement(result.agreement, /*with_error=*/false));
    return;
  }
  add_if_known(figure::kQuantizedShare);
  column({is_reduced ? error_title(outcome) : "output"}, agreement(result.agreement, is_reduced));
}

std::string standing(const Result& result, const Strings& fastest) {
  if (result.is_timed_apart())
    return result.status == Status::unproven ? "unproven" : "over the limit";
  const bool is_leader = !fastest.empty() && fastest.front() == result.name;
  return format_ratio(is_leader ? Estimate{result.ratio.value} : result.ratio);
}

// Calls `column` with each of the table's columns, and with the result's cell in it.
void for_each_column(const CaseResult& outcome, const Result& result, Protocol protocol,
                     auto&& column) {
  const auto add = [&](const FigureSpec& spec, const std::string& mark = "") {
    column(column_for(spec), mark + spec.compact_text(result));
  };
  const Case& spec = outcome.spec;
  const TaskDefinition& task = definition_of(spec.task);

  column({"contender"}, result.name);
  if (spec.load.seeks_max_rate) column(column_for(figure::kMaxRate), highest_rate(result));
  if (protocol == Protocol::classic) {
    add(figure::kMean);
    add(figure::kStdev);
  } else {
    add(figure::kMedian);
  }
  // Two medians' intervals may overlap where their paired ratio shows a gap.
  if (protocol != Protocol::classic && !outcome.verdict.is_contested())
    column({"95% interval", true, 3}, latency_interval(result.latency_ms));
  if (medians_mislead(outcome))
    column({"comparable ms", true}, format_figure(comparable_ms(result, outcome)));
  column({"vs fastest"}, standing(result, outcome.verdict.fastest));
  for (const FigureSpec& speed : task.speed_figures(spec)) add(speed);
  if (is_known_of_any(figure::kCost, outcome)) add(figure::kCost);
  for_each_quality_column(outcome, result, column);
  if (outcome.work) add(figure::kFlopRate);
  if (outcome.work || is_known_of_any(figure::kRooflineShare, outcome)) add(figure::kRooflineShare);
  if (spec.replicas > 1) column({"scaling"}, efficiency(result.scaling_efficiency));
  for (const FigureSpec& other : task.other_figures()) add(other);
  // With quality and sizes to show, a race across precisions has no room for the cold costs.
  if (!spec.load.is_set() && spec.precision != Precision::any) {
    add(figure::kLoad, result.cold.load_overlapped ? "~" : "");
    add(figure::kFirstCall, fmt::format("{}{}", result.cold.first_call_overlapped ? "~" : "",
                                        found_compiled_code(result) ? "*" : ""));
  }
  for_each_size_column(outcome, result, column);
}

Table::Row row_of(const Result& result, const CaseResult& outcome, Protocol protocol) {
  if (result.status != Status::ok && !result.is_timed_apart()) {
    return {{result.name},
            is_failure(result.status) ? Tone::bad : Tone::quiet,
            fmt::format("{}: {}", name_of(result.status), result.reason.value_or(""))};
  }
  Table::Row row{.tone = contains(front_runners(outcome), result.name) ? Tone::good : Tone::plain};
  if (result.is_timed_apart()) row.tone = Tone::warning;
  for_each_column(outcome, result, protocol,
                  [&](const Table::Column& /*column*/, std::string cell) {
                    row.cells.push_back(std::move(cell));
                  });
  return row;
}

// One row says it for all the precisions of a stack that cannot run at all.
void merge_like_rows(Table& table, const CaseResult& outcome) {
  const auto stack_of = [](const std::string& name) { return name.substr(0, name.rfind('@')); };
  std::vector<Table::Row> merged;
  for (Table::Row& row : table.rows) {
    const std::string stack = stack_of(row.cells.front());
    const auto is_alike = [&](const Result& result) {
      return stack_of(result.name) != stack ||
             result.reason == outcome.result_of(row.cells.front()).reason;
    };
    if (!row.remark.empty() && std::ranges::all_of(outcome.results, is_alike)) {
      if (!merged.empty() && stack_of(merged.back().cells.front()) == stack) {
        merged.back().cells.front() = stack;
        continue;
      }
    }
    merged.push_back(std::move(row));
  }
  table.rows = std::move(merged);
}

void add_trade_offs(Document& document, const CaseResult& outcome) {
  if (outcome.frontier && outcome.frontier->size() > 1) {
    document.emplace_back(
        Paragraph{fmt::format("No other beats these in time, memory and quality at once: {}.",
                              enumerate(*outcome.frontier))});
  }
  if (const auto sentence = unproven_sentence(outcome))
    document.emplace_back(Paragraph{*sentence, Tone::warning});
  Strings over;
  for (const Result& result : outcome.results) {
    if (result.is_timed_apart() && result.status == Status::wrong_output)
      over.push_back(result.name);
  }
  if (over.empty()) return;
  document.emplace_back(Paragraph{
      fmt::format("wrong_output, and timed only briefly: {}. To accept a loss of more than {:g}%, "
                  "raise --max-drop.",
                  enumerate(over), 100 * outcome.max_drop.value_or(0)),
      Tone::warning});
}

}  // namespace

Table case_table(const CaseResult& outcome, Protocol protocol) {
  Table table;
  for_each_column(outcome, {}, protocol,
                  [&](const Table::Column& column, const std::string& /*cell*/) {
                    table.columns.push_back(column);
                  });
  std::vector<const Result*> ranked;
  ranked.reserve(outcome.results.size());
  for (const Result& result : outcome.results) ranked.push_back(&result);
  std::ranges::stable_sort(ranked, {}, [](const Result* result) {
    const Figure place = result->is_timed_apart() ? result->latency_ms.median : result->ratio.value;
    return std::pair(result->status != Status::ok, place.value_or(HUGE_VAL));
  });
  for (const Result* result : ranked) table.rows.push_back(row_of(*result, outcome, protocol));
  if (outcome.spec.precision == Precision::any) merge_like_rows(table, outcome);
  return table;
}

Document case_conclusion(const CaseResult& outcome, const Rules& rules) {
  const auto advice = advice_sentence(outcome, rules);
  // The rows already give the reason that the sentence would.
  const bool any_timed = outcome.verdict.kind != VerdictKind::none ||
                         std::ranges::any_of(outcome.results, &Result::is_timed_apart);
  Document document{
      Paragraph{any_timed ? verdict_sentence(outcome, rules) : "Nothing was measured.",
                advice ? Tone::plain : Tone::strong}};
  if (advice) document.emplace_back(Paragraph{*advice, Tone::strong});
  Strings parts;
  for (const PartVerdict& part : outcome.part_verdicts) parts.push_back(verdict_sentence(part));
  if (!parts.empty()) document.emplace_back(Paragraph{join(parts, " ")});
  return document;
}

Document case_notes(const CaseResult& outcome) {
  Document document;
  add_trade_offs(document, outcome);
  if (medians_mislead(outcome)) {
    document.emplace_back(Paragraph{
        "The medians are from different rounds. A comparable time is the leader's median times the "
        "ratio, which is from the same rounds.",
        Tone::quiet});
  }
  for (const std::string& caveat : outcome.verdict.caveats)
    document.emplace_back(Paragraph{caveat, Tone::warning});
  return document;
}

Document case_in_full(const CaseResult& outcome, const Rules& rules) {
  Document document = case_conclusion(outcome, rules);
  append(document, case_notes(outcome));
  append(document, describe_inputs(outcome));
  return document;
}

bool found_compiled_code(const Result& result) {
  return setting_of(result.effective, setting::kCompileCache) == "warm";
}

}  // namespace mlrace
