#include "report/across_runs.hpp"

#include <algorithm>

#include "analysis/counterparts.hpp"
#include "domain/describe.hpp"
#include "report/comparison_report.hpp"
#include "report/history_report.hpp"
#include "support/error.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

std::string latest_change(const Run& before, const Run& after) {
  try {
    return comparison_verdict(compare_runs(before, after, {})).text;
  } catch (const InputError&) {
    return "They have no case and contender in common.";
  }
}

}  // namespace

std::string run_label(const Run& run) { return run.id + (run.imported ? " (imported)" : ""); }

Document across_answer(std::span<const Run> runs) {
  if (runs.size() < 2) return {};
  const Strings labels = machine_labels(runs);
  std::map<std::string, std::vector<const Run*>> by_machine;
  for (std::size_t index = 0; index < runs.size(); ++index)
    by_machine[labels[index]].push_back(&runs[index]);
  Document document{
      Paragraph{fmt::format("{} on {}. What follows is of the run that is chosen below.",
                            count_of(runs.size(), "run"), count_of(by_machine.size(), "machine"))}};
  std::ranges::move(changes_document(trace_history(runs)), std::back_inserter(document));
  for (const auto& [machine, own] : by_machine) {
    if (own.size() < 2) continue;
    const Run& before = *own[own.size() - 2];
    document.emplace_back(
        Paragraph{fmt::format("On {}, the last two runs alone, {} and {}: {}", machine, before.id,
                              own.back()->id, latest_change(before, *own.back()))});
  }
  return document;
}

Document across_table(std::span<const Run> runs) {
  const Strings labels = machine_labels(runs);
  const bool is_one_machine = std::ranges::count(labels, labels.front()) == std::ssize(labels);
  std::vector<Case> cases;
  for (const Run& run : runs)
    cases.insert(cases.end(), run.plan.cases.begin(), run.plan.cases.end());
  for (Case& spec : cases) spec.threads = 0;
  const Strings shared = shared_settings(cases);

  Table table{{{"case"}, {"contender"}}};
  std::map<std::pair<std::string, std::string>, std::size_t> rows;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    table.columns.push_back(
        {run_label(run) + (is_one_machine ? "" : " on " + labels[index]), true});
    for (const auto& [key, outcome] : keyed_cases(run)) {
      Case spec = outcome->spec;
      spec.threads = 0;
      for (const Result& result : outcome->results) {
        const auto [row, is_new] = rows.try_emplace({key, result.name}, table.rows.size());
        if (is_new) {
          Strings& cells = table.rows
                               .emplace_back(Table::Row{
                                   {describe(spec) + own_settings(spec, shared), result.name}})
                               .cells;
          cells.resize(runs.size() + 2, "-");
        }
        std::string& cell = table.rows[row->second].cells[index + 2];
        if (result.status != Status::ok) cell = name_of(result.status);
        if (result.latency_ms.median) cell = format_number(*result.latency_ms.median);
      }
    }
  }
  return {
      Paragraph{
          "Median ms a step. Separate runs are not paired, and a machine drifts by 10% and more.",
          Tone::quiet},
      table};
}

}  // namespace mlrace
