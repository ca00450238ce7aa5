#include "report/tuning_report.hpp"

#include "domain/figures.hpp"
#include "report/sentence.hpp"

namespace mlrace {
namespace {

Table ladder_table(const std::vector<Rung>& ladder) {
  Table table{{{"step"}, {"ms", true}, {"gain"}, {"start s", true}, {"pays after", true}}};
  for (const Rung& rung : ladder) {
    const auto calls = static_cast<std::size_t>(rung.pays_after.value_or(0));
    table.rows.push_back(
        {{(table.rows.empty() ? "" : "+ ") + rung.change, format_figure(rung.latency_ms),
          format_ratio(rung.gain), format_figure(rung.start_s),
          rung.pays_after ? count_of(calls, "call") : "-"}});
  }
  return table;
}

}  // namespace

Document tuning_document(const TuningSummary& summary) {
  Document document{Paragraph{summary.sentence, summary.shipped ? Tone::strong : Tone::bad}};
  const auto add = [&](const Strings& lines, Tone tone) {
    for (const std::string& line : lines) document.emplace_back(Paragraph{line, tone});
  };
  add(summary.findings, Tone::plain);
  add(summary.caveats, Tone::warning);
  if (!summary.calls.empty()) document.emplace_back(Heading{"To call it"});
  add(summary.calls, Tone::command);
  if (summary.ladder.size() > 1) {
    document.emplace_back(Heading{"What each step gained"});
    document.emplace_back(ladder_table(summary.ladder));
  }
  if (summary.rejected.empty()) return document;
  Table table{{{"candidate"}, {"why"}}};
  for (const auto& [name, reason] : summary.rejected)
    table.rows.push_back({{name}, Tone::plain, reason});
  document.emplace_back(Heading{"Not taken"});
  document.emplace_back(std::move(table));
  return document;
}

}  // namespace mlrace
