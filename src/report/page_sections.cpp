#include "report/page_sections.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/break_even.hpp"
#include "analysis/differences.hpp"
#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "report/case_table.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

template <typename Visit>
void for_each_case(const Run& run, Visit visit) {
  const Strings shared = shared_settings(run.plan.cases);
  for (const auto& [position, outcome] : run.cases) {
    visit(describe(outcome.spec) + own_settings(outcome.spec, shared), outcome);
  }
}

std::string remark_on(const BreakEven& break_even) {
  if (!break_even.calls) return "its steps are no faster";
  Strings remarks;
  if (!break_even.is_saving_shown) remarks.emplace_back("the saving is within the noise");
  if (found_compiled_code(*break_even.contender)) remarks.emplace_back("with a warm compile cache");
  if (break_even.contender->cold.has_overlapped() || break_even.rival->cold.has_overlapped())
    remarks.emplace_back("rough, as the starts overlapped");
  return join(remarks, "; ");
}

}  // namespace

Document break_evens_of(const Run& run) {
  Table table{{{"case"},
               {"contender"},
               {"against"},
               {"pays off after calls", true},
               {"extra start s", true},
               {"saves ms a call", true},
               {"note"}}};
  for_each_case(run, [&](const std::string& title, const CaseResult& outcome) {
    for (const BreakEven& break_even : break_evens_in(outcome)) {
      table.rows.push_back({{title, break_even.contender->name, break_even.rival->name,
                             break_even.calls ? std::to_string(*break_even.calls) : "never",
                             format_number(Seconds(Milliseconds(break_even.extra_ms)).count()),
                             break_even.calls ? format_number(break_even.saving_ms) : "-"},
                            Tone::plain,
                            remark_on(break_even)});
    }
  });
  if (table.rows.empty()) return {};
  return {Paragraph{"What loading and the first call cost beyond a plainer rival's, over what each "
                    "later call saves. "
                    "An export that is made once is not counted.",
                    Tone::quiet},
          table};
}

Document failures_of(const Run& run) {
  Table table{{{"case"}, {"contender"}, {"status"}, {"reason"}}};
  for_each_case(run, [&](const std::string& title, const CaseResult& outcome) {
    for (const Result& result : outcome.results) {
      if (result.status == Status::ok) continue;
      table.rows.push_back({{title, result.name, std::string(name_of(result.status))},
                            is_failure(result.status) ? Tone::bad : Tone::plain,
                            result.reason.value_or("")});
    }
  });
  std::ranges::stable_partition(table.rows,
                                [](const Table::Row& row) { return row.tone == Tone::bad; });
  if (table.rows.empty()) return {};
  return {table};
}

Document results_of(const Run& run) {
  const bool uses_gpu = run.plan.uses_gpu();
  const auto for_each_column = [&](const std::string& title, const Result& result, auto&& column) {
    const auto add = [&](const FigureSpec& spec) {
      column({spec.title(), true}, spec.text(result));
    };
    column({"case"}, title);
    column({"contender"}, result.name);
    add(figure::kMedian);
    for (const FigureSpec& bound : {figure::kLow, figure::kHigh}) {
      column({std::string(bound.label), true}, bound.text(result));
    }
    column({"vs fastest", true},
           result.ratio.value ? fmt::format("{:.2f}x", *result.ratio.value) : "-");
    add(figure::kLoad);
    add(figure::kFirstCall);
    column({"start"}, result.cold.has_overlapped() ? "overlapped" : "alone");
    add(figure::kPeakHost);
    column({"output"}, std::string(name_of(result.agreement.state)));
    if (uses_gpu) add(figure::kPeakDevice);
  };

  Table table;
  for_each_column("", {}, [&](const Table::Column& column, const std::string& /*cell*/) {
    table.columns.push_back(column);
  });
  for_each_case(run, [&](const std::string& title, const CaseResult& outcome) {
    for (const Result& result : outcome.results) {
      if (result.status != Status::ok) continue;
      Strings& cells = table.rows.emplace_back().cells;
      for_each_column(title, result, [&](const Table::Column& /*column*/, std::string cell) {
        cells.push_back(std::move(cell));
      });
    }
  });
  if (table.rows.empty()) return {};
  return {Paragraph{"Low and high bound the median's 95% interval.", Tone::quiet}, table};
}

Document setup_of(const Run& run) {
  Table machine{{{"machine"}, {""}}};
  for (const auto& [subject, value] : machine_facts(run.machine))
    machine.rows.push_back({{subject}, Tone::plain, value});
  if (!run.started.empty()) machine.rows.push_back({{"started"}, Tone::plain, run.started});
  if (!run.mlrace_version.empty())
    machine.rows.push_back({{"mlrace"}, Tone::plain, run.mlrace_version});

  std::map<std::string, std::set<std::string>> packages;
  for (const auto& [position, outcome] : run.cases) {
    for (const Result& result : outcome.results) {
      for (const auto& [package, version] : result.versions)
        packages[result.name].insert(fmt::format("{} {}", package, version));
    }
  }
  Table versions{{{"versions"}, {""}}};
  for (const auto& [name, used] : packages) {
    versions.rows.push_back({{name}, Tone::plain, join(Strings(used.begin(), used.end()), ", ")});
  }
  for (const Model& model : run.plan.models) {
    if (model.revision) versions.rows.push_back({{model.name}, Tone::plain, *model.revision});
  }

  Document document;
  for (const Table& table : {machine, versions}) {
    if (!table.rows.empty()) document.emplace_back(table);
  }
  if (!run.command.empty()) {
    document.emplace_back(Heading{"To repeat it"});
    document.emplace_back(Paragraph{run.command, Tone::command});
  }
  return document;
}

}  // namespace mlrace
