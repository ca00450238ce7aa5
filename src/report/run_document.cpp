#include "report/run_document.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "report/sentence.hpp"
#include "report/winner_map.hpp"

namespace mlrace {
namespace {

std::string number(Figure figure) { return figure ? format_number(*figure) : "-"; }

std::string seconds(Figure ms) { return ms ? fmt::format("{:.2f}", *ms / 1000) : "-"; }

std::string latency_interval(const Latency& latency) {
  return latency.low ? number(latency.low) + "-" + number(latency.high) : "-";
}

std::string ratio(const Estimate& ratio, bool is_leader) {
  if (!ratio.value) return "-";
  if (is_leader || !ratio.low || !ratio.high) return fmt::format("{:.2f}x", *ratio.value);
  return fmt::format("{:.2f}x ({:.2f}-{:.2f})", *ratio.value, *ratio.low, *ratio.high);
}

std::string first_call(const Result& result) {
  const bool cached = setting_of<std::string>(result.effective, "compile_cache") == "warm";
  return (cached ? "*" : "") + seconds(result.first_call_ms);
}

Grid::Row row_of(const Result& result, const CaseResult& outcome, bool classic) {
  if (result.status != Status::ok) {
    return {{result.name},
            is_failure(result.status) ? Tone::bad : Tone::quiet,
            fmt::format("{}: {}", name_of(result.status), result.reason.value_or(""))};
  }
  const Strings& fastest = outcome.verdict.fastest;
  const Latency& latency = result.latency_ms;
  return {{result.name, number(classic ? latency.mean : latency.median),
           classic ? number(latency.stdev) : latency_interval(latency),
           ratio(result.ratio, !fastest.empty() && fastest.front() == result.name),
           number(result.throughput.value), seconds(result.load_ms), first_call(result),
           result.peak_rss_mib ? fmt::format("{:.0f}", *result.peak_rss_mib) : "-",
           std::string(name_of(result.agreement.state))},
          contains(fastest, result.name) ? Tone::good : Tone::plain};
}

Grid table_of(const CaseResult& outcome, bool classic) {
  Grid grid{{{"contender"},
             {classic ? "mean ms" : "median ms", true},
             {classic ? "st. dev." : "95% interval", true, 3},
             {"vs fastest"},
             {"samples/s", true, 4},
             {"load s", true, 2},
             {"first s", true, 1},
             {"peak MiB", true},
             {"output"}}};
  std::vector<const Result*> ranked;
  ranked.reserve(outcome.results.size());
  for (const Result& result : outcome.results) ranked.push_back(&result);
  std::ranges::stable_sort(ranked, {}, [](const Result* result) {
    return std::pair(result->status != Status::ok, result->ratio.value.value_or(HUGE_VAL));
  });
  for (const Result* result : ranked) grid.rows.push_back(row_of(*result, outcome, classic));
  return grid;
}

void add_case(Document& document, const CaseResult& outcome, const Rules& rules,
              bool name_precision) {
  document.emplace_back(
      Heading{describe(outcome.spec) + (name_precision ? ", " + outcome.spec.precision : "")});
  const auto& results = outcome.results;
  // A reason that all share is said once, in the sentence.
  const bool none_applies = std::ranges::all_of(results, [&](const Result& result) {
    return result.status == Status::too_long && result.reason == results.front().reason;
  });
  if (none_applies) {
    document.emplace_back(Paragraph{"too_long. " + verdict_sentence(outcome, rules), Tone::quiet});
    return;
  }
  document.emplace_back(table_of(outcome, rules.protocol == Protocol::classic));
  const bool any_ranked = outcome.verdict.kind != VerdictKind::none;
  document.emplace_back(Paragraph{
      any_ranked ? verdict_sentence(outcome, rules) : "Nothing was measured.", Tone::strong});
  for (const std::string& caveat : outcome.verdict.caveats) {
    document.emplace_back(Paragraph{caveat, Tone::warning});
  }
}

// What holds for every case, so that the tables need only what varies.
std::string setting_line(const Run& run, bool one_precision) {
  const Plan& plan = run.plan;
  const Case& spec = plan.cases.at(0);
  Strings parts{spec.task};
  if (one_precision) parts.push_back(spec.precision);
  parts.push_back(count_of(static_cast<std::size_t>(spec.threads), "thread"));
  if (std::ranges::count(plan.models, Weights::random, &Model::weights) > 0) {
    parts.emplace_back("seeded weights");
  }
  if (const auto layers = plan.models.empty() ? std::nullopt : plan.models[0].layers) {
    parts.push_back("cut to " + count_of(static_cast<std::size_t>(*layers), "layer"));
  }
  if (plan.rules.protocol == Protocol::classic) parts.emplace_back("classic protocol");
  return fmt::format("Run {} on {} ({}): {}", run.id, run.machine.cpu,
                     count_of(static_cast<std::size_t>(run.machine.cores), "core"),
                     join(parts, ", "));
}

bool used_compile_cache(const Run& run) {
  return std::ranges::any_of(run.cases, [](const auto& entry) {
    return std::ranges::any_of(entry.second.results, [](const Result& result) {
      return result.status == Status::ok && first_call(result).starts_with('*');
    });
  });
}

}  // namespace

Document run_document(const Run& run) {
  const auto& cases = run.plan.cases;
  const bool one_precision =
      std::ranges::count(cases, cases.at(0).precision, &Case::precision) == std::ssize(cases);
  Document document{Paragraph{setting_line(run, one_precision), Tone::quiet}};
  if (used_compile_cache(run)) {
    document.emplace_back(
        Paragraph{"A first call marked * found its compiled code in the cache.", Tone::quiet});
  }
  if (const std::size_t finished = run.finished_cases(); finished < cases.size()) {
    document.emplace_back(Paragraph{fmt::format("{} of {} finished; for the rest: mlrace resume {}",
                                                finished, count_of(cases.size(), "case"), run.id),
                                    Tone::warning});
  }
  for (const auto& [position, outcome] : run.cases) {
    add_case(document, outcome, run.plan.rules, !one_precision);
  }
  add_winner_maps(document, run);
  return document;
}

}  // namespace mlrace
