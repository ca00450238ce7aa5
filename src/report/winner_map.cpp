#include "report/winner_map.hpp"

#include <set>

#include <fmt/core.h>

#include "analysis/doubts.hpp"
#include "domain/describe.hpp"
#include "report/sentence.hpp"

namespace mlrace {
namespace {

// Adds to `key` the signs that the map uses.
void add_map(Document& document, const std::vector<const CaseResult*>& sweep, Strings shared,
             std::set<std::string>& key) {
  std::map<int, std::map<std::optional<int>, std::string>> cells;
  std::map<std::optional<int>, std::string> seqs;
  for (const CaseResult* outcome : sweep) {
    const Verdict& verdict = outcome->verdict;
    const bool has_doubts = is_qualified(*outcome);
    cells[outcome->spec.batch][outcome->spec.seq] =
        winner_label(*outcome) + (has_doubts ? " (!)" : "");
    seqs[outcome->spec.seq] = describe_sample(outcome->spec);
    if (verdict.kind == VerdictKind::tie) key.insert("a = b: a tie.");
    if (verdict.kind == VerdictKind::unresolved) {
      key.insert(front_runners(*outcome).size() > 1 ? "a ~ b: too close to call."
                                                    : "a?: ahead so far.");
    }
    if (has_doubts) key.insert("(!): qualified; see the case above.");
  }
  Table table{{{""}}};
  for (const auto& [seq, title] : seqs) table.columns.push_back({title});
  for (auto& [batch, by_seq] : cells) {
    Table::Row& row = table.rows.emplace_back(Table::Row{{fmt::format("batch {}", batch)}});
    for (const auto& [seq, title] : seqs) row.cells.push_back(by_seq[seq]);
  }
  const Case& spec = sweep.front()->spec;
  const std::string precision = describe_precision(spec.precision);
  shared.push_back(precision);
  document.emplace_back(
      Heading{fmt::format("Fastest{} in {}{}", spec.model ? " on " + describe_model(spec) : "",
                          precision, own_settings(spec, shared))});
  document.emplace_back(std::move(table));
}

}  // namespace

std::string winner_label(const CaseResult& outcome) {
  constexpr std::size_t kMostNames = 2;
  const Verdict& verdict = outcome.verdict;
  const Strings fastest = front_runners(outcome);
  const std::string_view separator = verdict.kind == VerdictKind::tie ? " = " : " ~ ";
  if (fastest.empty()) return "-";
  if (verdict.kind == VerdictKind::single) return "only " + fastest.front();
  if (verdict.kind == VerdictKind::unresolved && fastest.size() == 1) return fastest.front() + "?";
  if (fastest.size() <= kMostNames) return join(fastest, separator);
  return fmt::format("{}{}{} others", fastest.front(), separator, fastest.size() - 1);
}

void add_winner_maps(Document& document, const Run& run) {
  // The plan keeps the shapes of one model and precision together.
  std::vector<std::vector<const CaseResult*>> sweeps;
  for (const auto& [position, outcome] : run.cases) {
    const Case* last = sweeps.empty() ? nullptr : &sweeps.back().back()->spec;
    if (last == nullptr || !differ_only_in_shape(*last, outcome.spec)) {
      sweeps.emplace_back();
    }
    sweeps.back().push_back(&outcome);
  }
  const Strings shared = shared_settings(run.plan.cases);
  std::set<std::string> key;
  for (const auto& sweep : sweeps) {
    if (sweep.size() > 1 && run.plan.contenders.size() > 1) add_map(document, sweep, shared, key);
  }
  if (!key.empty()) {
    document.emplace_back(Paragraph{join(Strings(key.begin(), key.end()), " "), Tone::quiet});
  }
}

}  // namespace mlrace
