#include "report/summary.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/answers.hpp"
#include "domain/json.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

Table table_of(const Answer& answer) {
  const QuestionKind kind = answer.question.kind;
  const bool is_ratio = kind == QuestionKind::gain || kind == QuestionKind::distilled;
  const auto number = [&](Figure figure) -> std::string {
    if (!figure) return "-";
    return is_ratio ? fmt::format("{:.2f}", *figure) : format_number(*figure);
  };
  const bool has_intervals = kind != QuestionKind::memory;
  const bool has_published = std::ranges::any_of(
      answer.findings, [](const Finding& finding) { return finding.published.has_value(); });

  Table table{{{""}, {answer.unit, true}, {"cases", true, 1}}};
  if (has_intervals) table.columns.insert(table.columns.begin() + 2, {"95% interval", true});
  if (has_published) table.columns.push_back({"published", true});
  for (const auto& [subject, estimate, cases, published, remark] : answer.findings) {
    Strings cells{subject, number(estimate.value)};
    if (has_intervals)
      cells.push_back(estimate.low ? number(estimate.low) + "-" + number(estimate.high) : "-");
    cells.push_back(std::to_string(cases));
    if (has_published) cells.push_back(number(published));
    table.rows.push_back({cells, subject == "all" ? Tone::strong : Tone::plain, remark});
  }
  return table;
}

}  // namespace

void add_summary(Document& document, const Run& run) {
  const std::vector<Answer> answers = answer_questions(run);
  if (answers.empty()) return;
  const std::string& title = run.plan.study.title;
  document.emplace_back(Heading{title.empty() ? "Summary" : "Summary of " + title});
  const bool is_small = run.plan.cases.at(0).scale == Scale::small;
  document.emplace_back(Paragraph{
      is_small
          ? "These figures are from cut-down models on this machine; the published ones are not."
          : "These figures are from this machine; the published ones are not.",
      is_small ? Tone::warning : Tone::quiet});
  Strings said;
  for (const Answer& answer : answers) {
    document.emplace_back(Heading{answer.question.title});
    if (answer.findings.empty()) {
      document.emplace_back(Paragraph{"This run has no case that answers it."});
    } else {
      document.emplace_back(table_of(answer));
    }
    if (!answer.question.published.empty()) {
      document.emplace_back(Paragraph{"Published: " + answer.question.published});
    }
    std::size_t repeats = 0;
    for (const std::string& line : answer.left_out) {
      if (contains(said, line)) {
        ++repeats;
      } else {
        document.emplace_back(Paragraph{"Left out: " + said.emplace_back(line), Tone::quiet});
      }
    }
    if (repeats > 0) {
      document.emplace_back(Paragraph{
          fmt::format("Left out: {} listed above", count_of(repeats, "case")), Tone::quiet});
    }
  }
}

Json summary_json(const Run& run) {
  Json summary = Json::array();
  for (const Answer& answer : answer_questions(run)) {
    Json findings = Json::array();
    for (const auto& [subject, estimate, cases, published, remark] : answer.findings) {
      findings.push_back({{"subject", subject},
                          {"value", estimate.value},
                          {"low", estimate.low},
                          {"high", estimate.high},
                          {"cases", cases},
                          {"published", published},
                          {"remark", remark}});
    }
    summary.push_back({{"kind", name_of(answer.question.kind)},
                       {"title", answer.question.title},
                       {"unit", answer.unit},
                       {"published", answer.question.published},
                       {"findings", findings},
                       {"left_out", answer.left_out}});
  }
  return summary;
}

}  // namespace mlrace
