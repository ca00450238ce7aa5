#include "report/run_document.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "report/case_table.hpp"
#include "report/sentence.hpp"
#include "report/winner_map.hpp"

namespace mlrace {
namespace {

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
  document.emplace_back(case_table(outcome, rules.protocol));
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
  if (spec.new_tokens)
    parts.push_back(count_of(static_cast<std::size_t>(*spec.new_tokens), "new token"));
  if (spec.rank) parts.push_back(fmt::format("rank {}", *spec.rank));
  if (spec.api == "high") parts.emplace_back("high-level APIs at their defaults");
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
      return result.status == Status::ok && found_compiled_code(result);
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
