#include "serving/tally.hpp"

#include <algorithm>
#include <cmath>

#include "serving/rate_search.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

Percentiles percentiles_of(std::vector<double> values) {
  if (values.empty()) return {};
  stats::sort(values);
  return {stats::quantile(values, 0.5), stats::supported_quantile(values, 0.95),
          stats::supported_quantile(values, 0.99)};
}

// The geometric mean of the requests' times. One that failed counts as the timeout, and one that
// stopped early as if it had gone on at its pace, so that neither makes a server look fast.
Seconds comparable_time(const std::vector<Reply>& replies, const Case& spec, Seconds timeout) {
  std::vector<double> paces;
  for (const Reply& reply : replies) {
    if (const auto pace = reply.time_per_token(); pace && !reply.fault)
      paces.push_back(pace->count());
  }
  const std::optional<Seconds> usual_pace =
      paces.empty() ? std::nullopt : std::optional(Seconds(stats::median(paces)));
  double log_total = 0;
  for (const Reply& reply : replies) {
    const std::int64_t missing =
        spec.new_tokens.value_or(1) - std::max<std::int64_t>(1, reply.tokens.value_or(1));
    const Seconds pace = reply.time_per_token().value_or(usual_pace.value_or(reply.latency));
    const Seconds time =
        reply.latency + pace * static_cast<double>(std::max<std::int64_t>(0, missing));
    log_total += std::log(reply.fault ? timeout.count() : time.count());
  }
  return Seconds(std::exp(log_total / static_cast<double>(replies.size())));
}

void add_max_rate(Serving& serving) {
  std::vector<double> rates;
  for (const ServedWindow& window : serving.windows) {
    if (window.is_counted) rates.push_back(window.rate.value_or(0));
  }
  if (rates.empty()) return;
  double log_total = 0;
  for (const double rate : rates) log_total += std::log(rate);
  serving.max_rate = std::exp(log_total / static_cast<double>(rates.size()));
  if (const auto interval = stats::geometric_mean_interval(rates)) {
    serving.max_rate_low = interval->low;
    serving.max_rate_high = interval->high * kRateResolution;  // The search errs only downwards.
  }
}

}  // namespace

bool meets(const Reply& reply, const Slo& slo) {
  const auto is_within = [](std::optional<Seconds> time, std::optional<Seconds> limit) {
    return !time || !limit || *time <= *limit;
  };
  return !reply.fault && is_within(reply.first_token, slo.ttft) &&
         is_within(reply.time_per_token(), slo.tpot) && is_within(reply.latency, slo.latency);
}

ServedWindow summarize_window(const LoadOutcome& outcome, const Load& load, const Case& spec,
                              const Slo& slo, Seconds timeout) {
  ServedWindow window{.rate = load.rate,
                      .seconds = outcome.duration.count(),
                      .sent = outcome.replies.size(),
                      .comparable_ms = to_ms(comparable_time(outcome.replies, spec, timeout)),
                      .lag_ms = to_ms(outcome.lag),
                      .generator_busy = outcome.busy_share};
  std::vector<double> latencies;
  for (const Reply& reply : outcome.replies) {
    if (reply.fault) {
      ++window.failures[reply.fault->kind];
      continue;
    }
    latencies.push_back(to_ms(reply.latency));
    window.within_slo += meets(reply, slo) ? 1U : 0U;
    window.stopped_early += reply.tokens < spec.new_tokens ? 1U : 0U;
    window.output_tokens += static_cast<std::size_t>(reply.tokens.value_or(0));
    window.prompt_tokens += static_cast<std::size_t>(reply.prompt_tokens.value_or(0));
  }
  window.completed = latencies.size();
  window.median_ms = percentiles_of(std::move(latencies)).median;
  return window;
}

std::vector<Call> calls_of(const LoadOutcome& outcome) {
  using std::chrono::nanoseconds;
  std::vector<Call> calls;
  for (const Reply& reply : outcome.replies) {
    if (reply.fault) continue;
    Call& call = calls.emplace_back(Call{std::chrono::round<nanoseconds>(reply.latency)});
    if (reply.first_token) call.first_token = std::chrono::round<nanoseconds>(*reply.first_token);
  }
  return calls;
}

void Tally::add(const ServedWindow& window, const LoadOutcome& outcome) {
  windows_.emplace_back(window).is_counted = true;
  if (window.completed > 0) timings_.add_turn(calls_of(outcome), std::nullopt);
  for (const Reply& reply : outcome.replies) {
    if (reply.fault) continue;
    if (reply.first_token) ttft_ms_.push_back(to_ms(*reply.first_token));
    if (const auto pace = reply.time_per_token()) tpot_ms_.push_back(to_ms(*pace));
  }
}

void Tally::add_earlier(const ServedWindow& window, std::span<const Call> calls) {
  windows_.push_back(window);
  if (!window.is_counted || calls.empty()) return;
  timings_.add_earlier_turn(calls);
  const double later_tokens =
      static_cast<double>(window.output_tokens) / static_cast<double>(calls.size()) - 1;
  for (const Call& call : calls) {
    if (!call.first_token) continue;
    ttft_ms_.push_back(to_ms(*call.first_token));
    if (later_tokens > 0) tpot_ms_.push_back(to_ms(call.wall - *call.first_token) / later_tokens);
  }
}

void Tally::describe(Result& result, const Case& spec) const {
  if (windows_.empty()) return;
  Serving& serving = result.serving.emplace(Serving{.windows = windows_});
  double seconds = 0;
  std::size_t within_slo = 0;
  for (const ServedWindow& window : windows_) {
    if (!window.is_counted) continue;
    seconds += window.seconds;
    within_slo += window.within_slo;
    serving.sent += window.sent;
    serving.completed += window.completed;
    serving.stopped_early += window.stopped_early;
    serving.output_tokens += window.output_tokens;
    for (const auto& [kind, count] : window.failures) serving.failures[kind] += count;
  }
  serving.failed = serving.sent - serving.completed;
  if (result.status != Status::ok || completed() == 0) return;

  timings_.describe(result, spec, Protocol::race);
  result.cores_used.reset();
  result.throughput.value = static_cast<double>(serving.completed) / seconds;
  serving.goodput = static_cast<double>(within_slo) / seconds;
  if (spec.new_tokens) serving.tokens_per_s = static_cast<double>(serving.output_tokens) / seconds;
  serving.ttft_ms = percentiles_of(ttft_ms_);
  serving.tpot_ms = percentiles_of(tpot_ms_);
  result.generated.first_token_ms = serving.ttft_ms.median;
  if (spec.load.seeks_max_rate) add_max_rate(serving);
}

}  // namespace mlrace
