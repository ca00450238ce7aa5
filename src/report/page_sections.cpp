#include "report/page_sections.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/break_even.hpp"
#include "analysis/differences.hpp"
#include "analysis/win_counts.hpp"
#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "report/capacity.hpp"
#include "report/case_table.hpp"
#include "report/comparison_report.hpp"
#include "report/run_document.hpp"
#include "report/sentence.hpp"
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

std::string wins_sentence(const WinCounts& counts) {
  const std::string cases = count_of(counts.contests, "case");
  if (counts.contests == 1) {
    return counts.contenders.front().wins > 0
               ? fmt::format("{} is fastest in the only case with two results.",
                             counts.contenders.front().name)
               : "The only case with two results has no winner.";
  }
  if (!counts.has_leader())
    return fmt::format("No contender wins more of the {} than all others.", cases);
  const WinCount& best = counts.contenders.front();
  const std::string shared =
      best.shared > 0 ? fmt::format(", and among the fastest in {} more", best.shared) : "";
  return fmt::format("{} is fastest in {} of {}{}.", best.name, best.wins, cases, shared);
}

void add_win_counts(Document& document, const Run& run) {
  const WinCounts counts = count_wins(run);
  if (counts.contenders.empty()) {
    document.emplace_back(
        Paragraph{fmt::format("None of the {} cases has two results, so none has a winner.",
                              run.cases.size()),
                  Tone::strong});
    return;
  }
  document.emplace_back(Paragraph{wins_sentence(counts), Tone::strong});
  if (counts.qualified > 0) {
    document.emplace_back(
        Paragraph{fmt::format("{} qualified; choose a case to read how.",
                              counts.qualified == 1
                                  ? "One verdict is"
                                  : fmt::format("{} of these verdicts are", counts.qualified)),
                  Tone::warning});
  }
  Table table{{{"contender"}, {"fastest", true}, {"tied or too close", true}, {"slower", true}}};
  for (const auto& [name, wins, shared, losses] : counts.contenders) {
    table.rows.push_back(
        {{name, std::to_string(wins), std::to_string(shared), std::to_string(losses)}});
  }
  document.emplace_back(std::move(table));
}

std::string remark_on(const BreakEven& break_even) {
  if (!break_even.calls) return "its steps are no faster";
  Strings remarks;
  if (!break_even.is_saving_shown) remarks.emplace_back("the saving is within the noise");
  if (found_compiled_code(*break_even.contender)) remarks.emplace_back("with a warm compile cache");
  return join(remarks, "; ");
}

}  // namespace

Document answer_of(const Run& run) {
  Document document;
  if (run.plan.seeks_largest_batch) {
    document = capacity_document(run);
  } else if (run.cases.size() > 1) {
    add_win_counts(document, run);
  } else {
    const CaseResult& outcome = run.cases.begin()->second;
    document.emplace_back(Paragraph{verdict_sentence(outcome, run.plan.rules), Tone::strong});
    document.emplace_back(Paragraph{describe(outcome.spec)});
    for (const std::string& caveat : outcome.verdict.caveats)
      document.emplace_back(Paragraph{caveat, Tone::warning});
  }
  std::ranges::move(run_preamble(run), std::back_inserter(document));
  if (const auto comparison = compare_with_baseline(run)) {
    std::ranges::move(comparison_document(*comparison), std::back_inserter(document));
  }
  return document;
}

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
  if (table.rows.empty())
    return {Paragraph{"No contender was seen to start more slowly than a plainer one."}};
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
  if (table.rows.empty()) return {Paragraph{"Every contender ran every case."}};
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
  if (document.empty()) document.emplace_back(Paragraph{"The imported file tells none of these."});
  return document;
}

}  // namespace mlrace
