#include "report/comparison_report.hpp"

#include <algorithm>
#include <cmath>

#include "domain/json.hpp"
#include "report/csv.hpp"
#include "report/setting.hpp"
#include "stats/unpaired.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

std::string percent(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string limit(Figure fraction) { return fmt::format("{:g}%", 100 * fraction.value_or(0)); }

std::string time_change(const Estimate& ratio) {
  if (!ratio.value) return "-";
  if (!ratio.low || !ratio.high) return percent(*ratio.value);
  return fmt::format("{} ({} to {})", percent(*ratio.value), percent(*ratio.low),
                     percent(*ratio.high));
}

std::string failure_of(const Result& result) {
  return fmt::format("{}: {}", name_of(result.status), result.reason.value_or(""));
}

// The limit lies within the interval, so the gate passes for want of evidence.
bool is_undecided(const Matchup& matchup, const Gate& gate) {
  return gate.slower && matchup.ratio.value && !matchup.too_slow &&
         matchup.ratio.high.value_or(HUGE_VAL) > 1 + *gate.slower;
}

std::string finding_of(const Matchup& matchup, const Gate& gate) {
  const std::string memory = matchup.too_large ? "TOO LARGE; " : "";
  switch (matchup.shift) {
    case Shift::broken:
      return "FAILS NOW, " + failure_of(matchup.after);
    case Shift::slower:
      if (matchup.too_slow) return memory + "TOO SLOW";
      return memory + (gate.slower ? "slower, within the limit" : "slower");
    case Shift::faster:
      return memory + "faster";
    case Shift::fixed:
      return fmt::format("works now; was {}", name_of(matchup.before.status));
    case Shift::none_shown:
      return memory + "no change shown";
    case Shift::not_timed:
      break;
  }
  if (matchup.after.status == Status::ok) return memory + "not timed";
  return fmt::format("ran in neither; {}", name_of(matchup.after.status));
}

std::string regression_of(const Matchup& matchup, const Gate& gate) {
  const std::string& name = matchup.after.name;
  const std::string where = describe(matchup.spec);
  if (matchup.shift == Shift::broken) {
    return fmt::format("{} fails on {} ({})", name, where, name_of(matchup.after.status));
  }
  if (matchup.too_slow) {
    return fmt::format("{} is {:.1f}% slower on {}, and the limit is {}", name,
                       100 * (matchup.ratio.value.value_or(1) - 1), where, limit(gate.slower));
  }
  return fmt::format("{} takes {:.1f}% more memory on {}, and the limit is {}", name,
                     100 * (matchup.after_mib.value_or(1) / matchup.before_mib.value_or(1) - 1),
                     where, limit(gate.larger));
}

std::string tally_of(const std::vector<Matchup>& matchups) {
  Strings parts;
  for (const auto& [shift, words] : {std::pair{Shift::broken, "failing now"},
                                     {Shift::slower, "slower"},
                                     {Shift::faster, "faster"},
                                     {Shift::fixed, "working again"},
                                     {Shift::none_shown, "with no change shown"},
                                     {Shift::not_timed, "not timed"}}) {
    const auto count = std::ranges::count(matchups, shift, &Matchup::shift);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, words));
  }
  if (parts.empty()) return "Nothing was compared.";
  return fmt::format("Of {}: {}.", count_of(matchups.size(), "result"), join(parts, ", "));
}

Grid matchup_table(const Comparison& comparison) {
  const auto number = [](Figure figure) { return figure ? format_number(*figure) : "-"; };
  std::vector<Case> cases;
  cases.reserve(comparison.matchups.size());
  for (const Matchup& matchup : comparison.matchups) cases.push_back(matchup.spec);
  const Strings shared = shared_settings(cases);
  Grid grid{{{"case"},
             {"contender"},
             {"before ms", true, 2},
             {"after ms", true, 2},
             {"time (95% interval)", true},
             {"peak MiB", true, comparison.gate.larger ? 0 : 3},
             {"finding"}}};
  for (const Matchup& matchup : comparison.matchups) {
    Tone tone = matchup.shift == Shift::faster ? Tone::good : Tone::plain;
    if (matchup.is_regression()) tone = Tone::bad;
    std::string memory = "-";
    if (matchup.before_mib && matchup.after_mib) {
      memory = fmt::format("{:.0f} to {:.0f}", *matchup.before_mib, *matchup.after_mib);
    }
    grid.rows.push_back(
        {{describe(matchup.spec) + own_settings(matchup.spec, shared), matchup.after.name,
          number(matchup.before_ms), number(matchup.after_ms), time_change(matchup.ratio), memory},
         tone,
         finding_of(matchup, comparison.gate)});
  }
  return grid;
}

void add_caveats(Document& document, const Comparison& comparison) {
  const auto& matchups = comparison.matchups;
  const auto undecided = std::ranges::count_if(
      matchups, [&](const Matchup& matchup) { return is_undecided(matchup, comparison.gate); });
  const bool any_unpaired = std::ranges::any_of(
      matchups, [](const Matchup& matchup) { return matchup.ratio.value && !matchup.is_paired; });
  if (undecided > 0) {
    document.emplace_back(
        Paragraph{fmt::format("For {}, a slowdown of more than {} is not ruled out{}.",
                              count_of(static_cast<std::size_t>(undecided), "result"),
                              limit(comparison.gate.slower),
                              any_unpaired ? "" : "; a larger --budget would tell more"),
                  Tone::warning});
  }
  if (any_unpaired) {
    const double drift = comparison.gate.drift.value_or(stats::kUsualDrift);
    document.emplace_back(Paragraph{
        fmt::format(
            "Times that were not taken in the same rounds carry the machine's drift, taken to be "
            "{}, so no slowdown "
            "under {:.0f}% can show. To see less, race both side by side with run --baseline.",
            limit(drift), 100 * std::expm1(stats::least_unpaired_change(matchups.size(), drift))),
        Tone::quiet});
  }
  for (const std::string& note : comparison.notes)
    document.emplace_back(Paragraph{note, Tone::warning});
}

Json side_json(const Result& result, Figure ms, Figure mib) {
  return {{"name", result.name},
          {"status", name_of(result.status)},
          {"reason", result.reason},
          {"median_ms", ms},
          {"peak_mib", mib}};
}

}  // namespace

Paragraph comparison_verdict(const Comparison& comparison) {
  const Gate& gate = comparison.gate;
  const auto& matchups = comparison.matchups;
  if (comparison.trips()) {
    const auto others =
        static_cast<std::size_t>(std::ranges::count_if(matchups, &Matchup::is_regression)) - 1;
    return {fmt::format("The gate trips: {}{}.", regression_of(matchups.front(), gate),
                        others > 0 ? "; " + count_of(others, "more regression") : ""),
            Tone::strong};
  }
  if (!gate.has_limit()) return {tally_of(matchups), Tone::strong};
  if (!comparison.has_judged()) {
    return {"The gate cannot judge: no result has enough figures on both sides.", Tone::strong};
  }
  Strings limits;
  if (gate.slower) limits.push_back(fmt::format("{} slower", limit(gate.slower)));
  if (gate.larger) limits.push_back(fmt::format("{} larger", limit(gate.larger)));
  return {
      fmt::format("The gate passes: nothing is shown to be more than {}.", enumerate(limits, "or")),
      Tone::strong};
}

Document comparison_document(const Comparison& comparison) {
  Document document{
      Heading{comparison.gate.baseline
                  ? "Against the baseline, " + comparison.before
                  : fmt::format("From run {} to run {}", comparison.before, comparison.after)},
      comparison_verdict(comparison)};
  if (!comparison.matchups.empty()) document.emplace_back(matchup_table(comparison));
  add_caveats(document, comparison);
  if (comparison.differences.empty()) return document;
  Grid grid{{{"what"}, {"before"}, {"after"}}};
  for (const auto& [subject, before, after] : comparison.differences) {
    grid.rows.push_back({{subject, before, after}});
  }
  document.emplace_back(Heading{"What else differs"});
  document.emplace_back(std::move(grid));
  return document;
}

Json comparison_json(const Comparison& comparison) {
  Json json{{"before", comparison.before},
            {"after", comparison.after},
            {"fail_if_slower", comparison.gate.slower},
            {"fail_if_larger", comparison.gate.larger},
            {"trips", comparison.trips()},
            {"sentence", comparison_verdict(comparison).text},
            {"matchups", Json::array()},
            {"differences", Json::array()},
            {"notes", comparison.notes}};
  for (const Matchup& matchup : comparison.matchups) {
    json["matchups"]
        .emplace_back(matchup.spec)
        .update({{"before", side_json(matchup.before, matchup.before_ms, matchup.before_mib)},
                 {"after", side_json(matchup.after, matchup.after_ms, matchup.after_mib)},
                 {"ratio", matchup.ratio},
                 {"paired", matchup.is_paired},
                 {"shift", name_of(matchup.shift)},
                 {"too_slow", matchup.too_slow},
                 {"too_large", matchup.too_large}});
  }
  for (const auto& [subject, before, after] : comparison.differences) {
    json["differences"].push_back({{"subject", subject}, {"before", before}, {"after", after}});
  }
  return json;
}

std::string render(const Comparison& comparison, Format format, const Terminal& terminal) {
  switch (format) {
    case Format::table:
      break;
    case Format::json: {
      Json json{{"schema", kJsonSchema}};
      json.update(comparison_json(comparison));
      return dump_json(json, 2) + '\n';
    }
    case Format::csv:
      return render_csv(comparison);
    case Format::markdown:
      return render_markdown(comparison_document(comparison));
  }
  return render_text(comparison_document(comparison), terminal);
}

}  // namespace mlrace
