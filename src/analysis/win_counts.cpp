#include "analysis/win_counts.hpp"

#include <algorithm>

#include "analysis/doubts.hpp"
#include "domain/run.hpp"

namespace mlrace {

WinCounts count_wins(const Run& run) {
  WinCounts counts;
  std::map<std::string, WinCount> by_name;
  for (const auto& [position, outcome] : run.cases) {
    const Verdict& verdict = outcome.verdict;
    if (!verdict.is_contested()) continue;
    ++counts.contests;
    if (is_qualified(outcome)) ++counts.qualified;
    for (const Result& result : outcome.results) {
      WinCount& count = by_name.try_emplace(result.name, WinCount{result.name}).first->second;
      if (!contains(verdict.fastest, result.name)) {
        if (result.status == Status::ok) ++count.losses;
      } else if (verdict.kind == VerdictKind::winner) {
        ++count.wins;
      } else {
        ++count.shared;
      }
    }
  }
  for (const auto& [name, count] : by_name) counts.contenders.push_back(count);
  std::ranges::stable_sort(counts.contenders, std::greater{}, [](const WinCount& count) {
    return std::pair(count.wins, count.shared);
  });
  return counts;
}

}  // namespace mlrace
