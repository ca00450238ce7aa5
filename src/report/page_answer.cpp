#include "report/page_answer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/advice.hpp"
#include "analysis/win_counts.hpp"
#include "report/capacity.hpp"
#include "report/case_table.hpp"
#include "report/comparison_report.hpp"
#include "report/next_steps.hpp"
#include "report/run_document.hpp"
#include "report/sentence.hpp"
#include "report/tuning_report.hpp"

namespace mlrace {
namespace {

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

void add_win_counts(Document& document, const Run& run, Tone tone) {
  const WinCounts counts = count_wins(run);
  if (counts.contenders.empty()) {
    document.emplace_back(
        Paragraph{fmt::format("None of the {} cases has two results, so none has a winner.",
                              run.cases.size()),
                  Tone::strong});
    return;
  }
  document.emplace_back(Paragraph{wins_sentence(counts), tone});
  if (counts.qualified > 0) {
    document.emplace_back(
        Paragraph{fmt::format("{} qualified; choose a case to read how.",
                              counts.qualified == 1
                                  ? "One verdict is"
                                  : fmt::format("{} of these verdicts are", counts.qualified)),
                  Tone::warning});
  }
  Table table{{{"contender"}, {"fastest", true}, {"tied or unsettled", true}, {"slower", true}}};
  for (const auto& [name, wins, shared, losses] : counts.contenders) {
    table.rows.push_back(
        {{name, std::to_string(wins), std::to_string(shared), std::to_string(losses)}});
  }
  document.emplace_back(std::move(table));
}

std::string subject_of(const Run& run) {
  constexpr std::size_t kMostNamed = 3;
  if (run.tuning) return "Tuning " + describe_model(run.cases.begin()->second.spec);
  if (run.cases.size() == 1) return describe(run.cases.begin()->second.spec);
  Strings models;
  for (const auto& [position, outcome] : run.cases) {
    const std::string model = outcome.spec.model ? describe_model(outcome.spec) : "Your own code";
    if (!contains(models, model)) models.push_back(model);
  }
  return fmt::format(
      "{}, in {}",
      models.size() > kMostNamed ? count_of(models.size(), "model") : enumerate(models),
      count_of(run.cases.size(), "case"));
}

Document conclusion_of(const Run& run) {
  if (run.tuning) return tuning_document(*run.tuning);
  if (run.plan.seeks_largest_batch) return capacity_document(run);
  Document document;
  if (run.cases.size() > 1) {
    const auto choice = overall_choice(run);
    if (choice) document.emplace_back(Paragraph{advice_sentence(*choice), Tone::strong});
    add_win_counts(document, run, choice ? Tone::plain : Tone::strong);
    return document;
  }
  document = case_in_full(run.cases.begin()->second, run.plan.rules);
  std::ranges::stable_partition(
      document, [](const Block& block) { return std::get<Paragraph>(block).tone == Tone::strong; });
  return document;
}

}  // namespace

Document answer_of(const Run& run) {
  Document document{Heading{subject_of(run)}};
  append(document, conclusion_of(run));
  append(document, next_steps(run));
  append(document, run_preamble(run));
  if (const auto comparison = compare_with_baseline(run))
    append(document, comparison_document(*comparison));
  return document;
}

}  // namespace mlrace
