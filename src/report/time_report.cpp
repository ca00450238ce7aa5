#include "report/time_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "domain/figures.hpp"

namespace mlrace {
namespace {

// The others are named from where their paths leave the first's.
std::string title_of(const Part& part) {
  constexpr std::size_t kMostNamed = 2;
  const Strings own = split(part.name, '.');
  std::string title = part.phase ? *part.phase + ": " + part.name : part.name;
  for (const std::string& other :
       std::span(part.fused_with).first(std::min(part.fused_with.size(), kMostNamed))) {
    const Strings words = split(other, '.');
    const auto differs = std::ranges::mismatch(words, own).in1;
    title +=
        " + " + join(std::span(differs == words.end() ? words.begin() : differs, words.end()), ".");
  }
  if (part.fused_with.size() > kMostNamed)
    title += fmt::format(" + {} more", part.fused_with.size() - kMostNamed);
  return title;
}

std::string format_ms(double ms) {
  constexpr double kLeast = 0.001;
  if (ms < kLeast) return "-";
  return ms < 1 ? fmt::format("{:.3f}", ms) : format_number(ms);
}

class PartTable {
 public:
  PartTable(const TimeGap& gap, const CaseResult& outcome) : gap_(gap), outcome_(outcome) {
    table_.columns = {{"part"}, {"kind", false, 2}, {gap.faster() ? "of gap" : "of time", true}};
    for (const std::string& name : gap.contenders()) {
      table_.columns.push_back({name + " ms", true});
      if (gap.total().least_ms) table_.columns.push_back({"roofline", true, 1});
    }
  }

  // Those past `most` share a row.
  void add_parts(const std::vector<Part>& parts, std::size_t most) {
    Part rest;
    std::size_t others = 0;
    for (std::size_t rank = 0; const Part& part : parts) {
      if (++rank > most && parts.size() > most + 1) {
        rest.add(part);
        ++others;
        continue;
      }
      // A narrow terminal has no room for the column of kinds.
      std::string title = title_of(part);
      if (std::ranges::count(parts, title, title_of) > 1)
        title += fmt::format(", {}", name_of(part.kind));
      add(std::move(title), name_of(part.kind), part);
    }
    if (others > 0) add(count_of(others, "smaller part"), "", {.ms = rest.ms});
  }

  void add_sums(const std::vector<Part>& sums) {
    for (const Part& sum : sums) {
      const bool is_slight = std::ranges::all_of(sum.ms, [&](const auto& entry) {
        constexpr double kSlight = 0.005;
        return entry.second < kSlight * gap_.total().ms_of(entry.first);
      });
      if (!is_slight) add("all " + sum.name, "", sum, Tone::quiet);
    }
  }

  Table finish() && {
    add("in all", "", gap_.total(), Tone::strong);
    return std::move(table_);
  }

 private:
  void add(std::string title, std::string_view kind, const Part& part, Tone tone = Tone::plain) {
    const double share = gap_.share_of(part);
    Table::Row& row = table_.rows.emplace_back(Table::Row{
        {std::move(title), std::string(kind), fmt::format("{}%", std::lround(100 * share))}, tone});
    for (const std::string& name : gap_.contenders()) {
      row.cells.push_back(format_ms(part.ms_of(name)));
      const Figure reached = roofline_share(part, outcome_, name);
      if (gap_.total().least_ms) row.cells.push_back(reached ? format_percent(*reached) : "");
    }
  }

  const TimeGap& gap_;
  const CaseResult& outcome_;
  Table table_;
};

std::string account_of(const std::string& name, const Explanation& explanation) {
  const auto figure = [&](const ByContender& figures) {
    return figures.contains(name) ? figures.at(name) : 0;
  };
  return fmt::format(
      "{}: the parts come to {} of its raced time, and {} of that is in modules. The profiler adds "
      "{}.",
      name, format_percent(figure(explanation.covered)), format_percent(figure(explanation.mapped)),
      format_percent(std::max(figure(explanation.overhead), 0.0)));
}

}  // namespace

std::string gap_sentence(const TimeGap& gap, const CaseResult& outcome,
                         const Explanation& explanation) {
  if (explanation.kinds.empty()) return "";
  const Part main =
      std::ranges::max(explanation.kinds, {}, [&](const Part& kind) { return gap.ms_in(kind); });
  const std::string& slower = gap.slower();
  const std::string what =
      main.kind == PartKind::between_operators ? "time between operators" : main.name;
  const Figure reached = roofline_share(main, outcome, slower);
  const auto& faster = gap.faster();
  if (!faster) {
    const bool are_level = gap.contenders().size() > 1 && slower == gap.contenders().back();
    return fmt::format(
        "{}{} of {}'s time is {}{}.", are_level ? "The contenders are about level. " : "",
        format_percent(gap.share_of(main)), slower, what,
        reached
            ? fmt::format(", where it reaches {} of this CPU's roofline", format_percent(*reached))
            : "");
  }
  const std::string opening =
      gap.share_of(main) > 1
          ? fmt::format("All of the gap between {} and {} is {}", slower, *faster, what)
          : fmt::format("{} of the gap between {} and {} is {}", format_percent(gap.share_of(main)),
                        slower, *faster, what);
  if (const Figure other = roofline_share(main, outcome, *faster); reached && other) {
    return fmt::format("{}: {} reaches {} of this CPU's roofline there, {} {}.", opening, slower,
                       format_percent(*reached), *faster, format_percent(*other));
  }
  return fmt::format("{}: {} spends {} ms there, {} {} ms.", opening, slower,
                     format_number(main.ms_of(slower)), *faster,
                     format_number(main.ms_of(*faster)));
}

Document where_time_goes(const CaseResult& outcome, const Rules& rules) {
  constexpr std::size_t kMostRows = 12;
  constexpr double kUsualShortfall = 0.1;
  if (!outcome.explanation) return {};
  const Explanation& explanation = *outcome.explanation;
  const TimeGap gap(outcome, explanation, rules);
  Document document;
  if (!gap.contenders().empty()) {
    document.emplace_back(Paragraph{gap_sentence(gap, outcome, explanation), Tone::strong});
    PartTable table(gap, outcome);
    table.add_parts(gap.sorted(gap.folded(explanation.parts)), kMostRows);
    table.add_sums(gap.sorted(explanation.kinds));
    table.add_sums(sum_by_phase(explanation.parts));
    document.emplace_back(std::move(table).finish());
  }
  if (gap.faster() && contains(outcome.verdict.fastest, gap.slower())) {
    document.emplace_back(
        Paragraph{fmt::format("The race did not show that {} is slower, so the gap may be noise.",
                              gap.slower()),
                  Tone::warning});
  }
  for (const auto& [name, covered] : explanation.covered) {
    document.emplace_back(
        Paragraph{account_of(name, explanation),
                  std::abs(covered - 1) > kUsualShortfall ? Tone::warning : Tone::quiet});
  }
  for (const auto& [name, reason] : explanation.not_profiled)
    document.emplace_back(
        Paragraph{fmt::format("{} was not profiled: {}.", name, reason), Tone::warning});
  if (gap.total().flops && !gap.total().least_ms)
    document.emplace_back(
        Paragraph{"For each part's share of the roofline, run mlrace doctor first.", Tone::quiet});
  return document;
}

}  // namespace mlrace
