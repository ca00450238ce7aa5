#include "serving/serving_caveats.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "domain/catalogue.hpp"

namespace mlrace {
namespace {

// Of the windows that count.
double sum_of(const Serving& serving, auto member) {
  double total = 0;
  for (const ServedWindow& window : serving.windows)
    total += window.is_counted ? static_cast<double>(window.*member) : 0;
  return total;
}

void add_failed_requests(Strings& caveats, const Result& result, const Serving& serving) {
  if (serving.failed == 0) return;
  Strings kinds;
  for (const auto& [kind, count] : serving.failures)
    kinds.push_back(fmt::format("{} {}", count, kind));
  caveats.push_back(fmt::format(
      "{} failed {} of {} requests ({}). They are not in its latency, and its ratio counts each as "
      "the timeout.",
      result.name, serving.failed, serving.sent, join(kinds, ", ")));
}

void add_unequal_work(Strings& caveats, const Result& result, const Serving& serving,
                      const Case& spec) {
  if (serving.stopped_early == 0) return;
  caveats.push_back(fmt::format(
      "{} stopped early in {} of {} answers, and gave {} of the {} tokens on average. Its ratio is "
      "per token, but it had the lighter load.",
      result.name, serving.stopped_early, serving.completed,
      format_number(static_cast<double>(serving.output_tokens) /
                    static_cast<double>(serving.completed)),
      spec.new_tokens.value_or(0)));
}

void add_overload(Strings& caveats, const Result& result, const Serving& serving,
                  const Case& spec) {
  constexpr double kKeepingUp = 0.75;
  const double handled =
      static_cast<double>(serving.sent) / sum_of(serving, &ServedWindow::seconds);
  // A window also lasts as long as its last request takes, which is no sign of a queue.
  double least_ms = HUGE_VAL;
  for (const ServedWindow& window : serving.windows)
    least_ms = std::min(least_ms, window.median_ms.value_or(HUGE_VAL));
  const double seconds =
      sum_of(serving, &ServedWindow::seconds) -
      sum_of(serving, &ServedWindow::is_counted) * Seconds(Milliseconds(least_ms)).count() / 2;
  if (!spec.load.rate ||
      static_cast<double>(serving.sent) >= kKeepingUp * *spec.load.rate * seconds)
    return;
  caveats.push_back(
      fmt::format("{} fell behind, at {} of the {:g} requests a second. Its latency would grow "
                  "with a longer --window.",
                  result.name, format_number(handled), *spec.load.rate));
}

// With --rate max, it may have held down a rate that does not count, so every window is looked at.
void add_generator_limit(Strings& caveats, const Result& result, const Serving& serving) {
  constexpr double kSaturated = 0.85;
  constexpr double kNoticeableLag = 0.1;
  constexpr double kLeastLagMs = 2;
  const auto is_limited = [&](const ServedWindow& window) {
    return window.generator_busy > kSaturated || window.rate >= kMostRate ||
           window.lag_ms >
               std::max(kLeastLagMs, kNoticeableLag * window.median_ms.value_or(HUGE_VAL));
  };
  const auto limited = std::ranges::count_if(serving.windows, is_limited);
  if (limited == 0 || 4 * limited < std::ssize(serving.windows)) return;
  caveats.push_back(fmt::format(
      "The load generator was itself the limit in {} of the {} of {}, so the server may be faster.",
      limited, count_of(serving.windows.size(), "window"), result.name));
}

// Servers that read the same prompt differently have different tokenizers or templates.
void add_unequal_prompts(Strings& caveats, const CaseResult& outcome) {
  constexpr double kMostSpread = 1.1;
  std::vector<double> lengths;
  Strings parts;
  for (const Result& result : outcome.results) {
    const double tokens =
        result.serving ? sum_of(*result.serving, &ServedWindow::prompt_tokens) : 0;
    if (result.status != Status::ok || !result.serving || tokens == 0) continue;
    lengths.push_back(tokens / static_cast<double>(result.serving->completed));
    parts.push_back(fmt::format("{:.0f} tokens to {}", lengths.back(), result.name));
  }
  if (!lengths.empty() && std::ranges::max(lengths) > kMostSpread * (std::ranges::min(lengths) + 1))
    caveats.push_back(fmt::format("Not like for like: a prompt is {}.", enumerate(parts)));
}

}  // namespace

Strings serving_caveats(const CaseResult& outcome) {
  Strings caveats;
  if (!outcome.complete)
    caveats.emplace_back(
        "The run was interrupted during this case; mlrace resume measures it again.");
  Strings urls;
  Strings unchecked;
  Strings brief;
  for (const Result& result : outcome.results) {
    if (result.status != Status::ok || !result.serving) continue;
    if (result.stack == Catalogue::kUrl) urls.push_back(result.name);
    if (result.agreement.state == AgreementState::unchecked) unchecked.push_back(result.name);
    if (!result.latency_ms.low && outcome.complete) brief.push_back(result.name);
    if (result.agreement.note)
      caveats.push_back(fmt::format("As for {}, {}.", result.name, *result.agreement.note));
    add_failed_requests(caveats, result, *result.serving);
    add_unequal_work(caveats, result, *result.serving, outcome.spec);
    add_overload(caveats, result, *result.serving, outcome.spec);
    add_generator_limit(caveats, result, *result.serving);
  }
  add_unequal_prompts(caveats, outcome);
  if (!urls.empty() && outcome.verdict.is_contested()) {
    caveats.push_back(fmt::format(
        "A URL cannot be paused, so {} kept running during the others' turns, on cores and in a "
        "precision that mlrace does not set.",
        enumerate(urls)));
  }
  if (!unchecked.empty()) {
    caveats.push_back(fmt::format(
        "Agreement is unchecked for {}: there is no reference, and no other server agrees.",
        enumerate(unchecked)));
  }
  if (!brief.empty())
    caveats.push_back(fmt::format("There are too few rounds of {} for an interval; raise --budget.",
                                  enumerate(brief)));
  if (outcome.schedule == Schedule::alternating)
    caveats.emplace_back(
        "The servers did not fit in memory together, so their launches alternated.");
  return caveats;
}

}  // namespace mlrace
