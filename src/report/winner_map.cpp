#include "report/winner_map.hpp"

#include <set>

#include <fmt/core.h>

namespace mlrace {
namespace {

std::string cell_of(const CaseResult& outcome) {
  constexpr std::size_t kMostNames = 2;
  const Strings& fastest = outcome.verdict.fastest;
  const std::string_view separator = outcome.verdict.kind == VerdictKind::tie ? " = " : " ~ ";
  if (fastest.empty()) return "-";
  if (fastest.size() <= kMostNames) return join(fastest, separator);
  return fmt::format("{}{}{} others", fastest.front(), separator, fastest.size() - 1);
}

// Returns whether any cell names several.
bool add_map(Document& document, const std::vector<const CaseResult*>& sweep) {
  std::map<int, std::map<int, std::string>> cells;
  std::set<int> seqs;
  bool any_shared = false;
  for (const CaseResult* outcome : sweep) {
    cells[outcome->spec.batch][outcome->spec.seq] = cell_of(*outcome);
    seqs.insert(outcome->spec.seq);
    any_shared = any_shared || outcome->verdict.fastest.size() > 1;
  }
  Grid grid{{{""}}};
  for (const int seq : seqs) grid.columns.push_back({fmt::format("seq {}", seq)});
  for (auto& [batch, by_seq] : cells) {
    Grid::Row& row = grid.rows.emplace_back(Grid::Row{{fmt::format("batch {}", batch)}});
    for (const int seq : seqs) row.cells.push_back(by_seq[seq]);
  }
  const Case& spec = sweep.front()->spec;
  document.emplace_back(Heading{
      fmt::format("Fastest{} in {}", spec.model ? " on " + *spec.model : "", spec.precision)});
  document.emplace_back(std::move(grid));
  return any_shared;
}

}  // namespace

void add_winner_maps(Document& document, const Run& run) {
  // The plan keeps the shapes of one model and precision together.
  std::vector<std::vector<const CaseResult*>> sweeps;
  for (const auto& [position, outcome] : run.cases) {
    const Case* last = sweeps.empty() ? nullptr : &sweeps.back().back()->spec;
    if (last == nullptr || last->model != outcome.spec.model ||
        last->precision != outcome.spec.precision) {
      sweeps.emplace_back();
    }
    sweeps.back().push_back(&outcome);
  }
  bool needs_key = false;
  for (const auto& sweep : sweeps) {
    if (sweep.size() > 1 && run.plan.contenders.size() > 1) needs_key |= add_map(document, sweep);
  }
  if (needs_key) {
    document.emplace_back(Paragraph{"a = b: a tie. a ~ b: too close to call.", Tone::quiet});
  }
}

}  // namespace mlrace
