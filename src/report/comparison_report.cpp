#include "report/comparison_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "domain/json.hpp"
#include "report/csv.hpp"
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

std::string finding_of(const ResultPair& pair, const Gate& gate) {
  const std::string memory = pair.too_large ? "TOO LARGE; " : "";
  switch (pair.change) {
    case ResultChange::broken:
      return "FAILS NOW, " + failure_of(pair.after);
    case ResultChange::slower:
      if (pair.too_slow) return memory + "TOO SLOW";
      return memory + (gate.slower ? "slower, within the limit" : "slower");
    case ResultChange::faster:
      return memory + "faster";
    case ResultChange::fixed:
      return fmt::format("works now; was {}", name_of(pair.before.status));
    case ResultChange::none_shown:
      if (!pair.cannot_tell) return memory + "no change shown";
      return fmt::format("{}cannot tell: the machine's own time is {}", memory,
                         percent(pair.machine_ratio.value_or(1)));
    case ResultChange::not_timed:
      break;
  }
  if (pair.after.status == Status::ok) return memory + "not timed";
  return fmt::format("ran in neither; {}", name_of(pair.after.status));
}

std::string regression_of(const ResultPair& pair, const Gate& gate) {
  const std::string& name = pair.after.name;
  const std::string where = describe(pair.spec);
  if (pair.change == ResultChange::broken) {
    return fmt::format("{} fails on {} ({})", name, where, name_of(pair.after.status));
  }
  if (pair.too_slow) {
    return fmt::format("{} is {:.1f}% slower on {}, and the limit is {}", name,
                       100 * (pair.ratio.value.value_or(1) - 1), where, limit(gate.slower));
  }
  return fmt::format("{} takes {:.1f}% more memory on {}, and the limit is {}", name,
                     100 * (pair.after_mib.value_or(1) / pair.before_mib.value_or(1) - 1), where,
                     limit(gate.larger));
}

std::string counts_sentence(const std::vector<ResultPair>& pairs) {
  Strings parts;
  for (const auto& [change, words] : {std::pair{ResultChange::broken, "failing now"},
                                      {ResultChange::slower, "slower"},
                                      {ResultChange::faster, "faster"},
                                      {ResultChange::fixed, "working again"},
                                      {ResultChange::none_shown, "with no change shown"},
                                      {ResultChange::not_timed, "not timed"}}) {
    const auto count = std::ranges::count(pairs, change, &ResultPair::change);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, words));
  }
  if (parts.empty()) return "Nothing was compared.";
  return fmt::format("Of {}: {}.", count_of(pairs.size(), "result"), join(parts, ", "));
}

std::string machine_doubt(const std::vector<ResultPair>& pairs) {
  const auto count = std::ranges::count_if(pairs, &ResultPair::cannot_tell);
  if (count == 0) return "";
  return fmt::format(" For {} mlrace cannot tell, since the machine itself ran at another speed.",
                     count_of(static_cast<std::size_t>(count), "result"));
}

Table pair_table(const Comparison& comparison) {
  std::vector<Case> cases;
  cases.reserve(comparison.pairs.size());
  for (const ResultPair& pair : comparison.pairs) cases.push_back(pair.spec);
  const Strings shared = shared_settings(cases);
  Table table{{{"case"},
               {"contender"},
               {"before ms", true, 2},
               {"after ms", true, 2},
               {"time (95% interval)", true},
               {"peak MiB", true, comparison.gate.larger ? 0 : 3},
               {"finding"}}};
  for (const ResultPair& pair : comparison.pairs) {
    Tone tone = pair.change == ResultChange::faster ? Tone::good : Tone::plain;
    if (pair.is_regression()) tone = Tone::bad;
    std::string memory = "-";
    if (pair.before_mib && pair.after_mib) {
      memory = fmt::format("{:.0f} to {:.0f}", *pair.before_mib, *pair.after_mib);
    }
    table.rows.push_back({{describe(pair.spec) + own_settings(pair.spec, shared), pair.after.name,
                           format_figure(pair.before_ms), format_figure(pair.after_ms),
                           time_change(pair.ratio), memory},
                          tone,
                          finding_of(pair, comparison.gate)});
  }
  return table;
}

void add_caveats(Document& document, const Comparison& comparison) {
  const auto& pairs = comparison.pairs;
  const auto undecided = std::ranges::count_if(
      pairs, [&](const ResultPair& pair) { return is_undecided(pair, comparison.gate); });
  const bool any_unpaired = std::ranges::any_of(
      pairs, [](const ResultPair& pair) { return pair.ratio.value && !pair.is_paired; });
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
            limit(drift), 100 * std::expm1(stats::least_unpaired_change(pairs.size(), drift))),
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
  const auto& pairs = comparison.pairs;
  if (comparison.trips()) {
    const auto others =
        static_cast<std::size_t>(std::ranges::count_if(pairs, &ResultPair::is_regression)) - 1;
    return {fmt::format("The gate trips: {}{}.", regression_of(pairs.front(), gate),
                        others > 0 ? "; " + count_of(others, "more regression") : ""),
            Tone::strong};
  }
  if (!gate.has_limit()) return {counts_sentence(pairs) + machine_doubt(pairs), Tone::strong};
  if (!comparison.has_judged()) {
    return {"The gate cannot judge: no result has enough figures on both sides.", Tone::strong};
  }
  Strings limits;
  if (gate.slower) limits.push_back(fmt::format("{} slower", limit(gate.slower)));
  if (gate.larger) limits.push_back(fmt::format("{} larger", limit(gate.larger)));
  return {fmt::format("The gate passes: nothing is shown to be more than {}.{}",
                      enumerate(limits, "or"), machine_doubt(pairs)),
          Tone::strong};
}

Document comparison_document(const Comparison& comparison) {
  Document document{
      Heading{comparison.gate.baseline
                  ? "Against the baseline, " + comparison.before
                  : fmt::format("From run {} to run {}", comparison.before, comparison.after)},
      comparison_verdict(comparison)};
  if (!comparison.pairs.empty()) document.emplace_back(pair_table(comparison));
  add_caveats(document, comparison);
  if (comparison.differences.empty()) return document;
  Table table{{{"what"}, {"before"}, {"after"}}};
  for (const auto& [subject, before, after] : comparison.differences) {
    table.rows.push_back({{subject, before, after}});
  }
  document.emplace_back(Heading{"What else differs"});
  document.emplace_back(std::move(table));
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
  for (const ResultPair& pair : comparison.pairs) {
    json["matchups"].emplace_back(pair.spec).update(
        {{"before", side_json(pair.before, pair.before_ms, pair.before_mib)},
         {"after", side_json(pair.after, pair.after_ms, pair.after_mib)},
         {"ratio", pair.ratio},
         {"paired", pair.is_paired},
         {"machine_ratio", pair.machine_ratio},
         {"cannot_tell", pair.cannot_tell},
         {"shift", name_of(pair.change)},
         {"too_slow", pair.too_slow},
         {"too_large", pair.too_large}});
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
