#include "report/findings_report.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace mlrace {
namespace {

Table error_table(const std::vector<ModuleError>& layers) {
  constexpr std::size_t kMostRows = 5;
  Table table{{{"layer"}, {"error before", true}, {"after", true}, {"added", true}}};
  for (const auto& [name, before, after] :
       std::span(layers).first(std::min(layers.size(), kMostRows))) {
    table.rows.push_back({{name, fmt::format("{:.1e}", before), fmt::format("{:.1e}", after),
                           fmt::format("{:.1e}", after - before)}});
  }
  return table;
}

std::string gain_of(const Remedy& remedy) {
  const std::string interval =
      remedy.gain_low && remedy.gain_high
          ? fmt::format(" ({:.2f}-{:.2f})", *remedy.gain_low, *remedy.gain_high)
          : "";
  return fmt::format("{:.2f}x{} as fast", remedy.gain, interval);
}

}  // namespace

Document where_outputs_part(const CaseResult& outcome) {
  Document document;
  if (!outcome.explanation) return document;
  for (const auto& [name, found] : outcome.explanation->divergence) {
    if (const auto& first = found.first) {
      document.emplace_back(Paragraph{fmt::format("{} parts from the reference in {}: the error is "
                                                  "{:.1e} before it, and {:.1e} after it.",
                                                  name, first->name, first->before, first->after),
                                      Tone::strong});
    }
    if (found.why_unknown) {
      document.emplace_back(
          Paragraph{fmt::format("No module of {} can be named: {}.", name, *found.why_unknown),
                    Tone::warning});
    }
    if (found.most_added.empty()) continue;
    document.emplace_back(
        Paragraph{fmt::format("These layers add most to the error of {}:", name)});
    document.emplace_back(error_table(found.most_added));
  }
  return document;
}

Document tested_advice(const CaseResult& outcome) {
  Document document;
  if (!outcome.explanation) return document;
  for (const Remedy& remedy : outcome.explanation->advice) {
    document.emplace_back(Paragraph{fmt::format(
        "{}: {}. With this flag it was {}:", remedy.contender, remedy.evidence, gain_of(remedy))});
    document.emplace_back(Paragraph{remedy.flag, Tone::command});
  }
  for (const Remedy& remedy : outcome.explanation->no_gain) {
    document.emplace_back(
        Paragraph{fmt::format("{}: {}, but {} was not shown to help. It was {}.", remedy.contender,
                              remedy.evidence, remedy.flag, gain_of(remedy)),
                  Tone::quiet});
  }
  return document;
}

}  // namespace mlrace
