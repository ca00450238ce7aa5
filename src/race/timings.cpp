#include "race/timings.hpp"

#include <algorithm>
#include <cmath>

#include "stats/describe.hpp"
#include "stats/pairing.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

std::vector<double> sorted(std::vector<double> values) {
  stats::sort(values);
  return values;
}

}  // namespace

double turn_time(std::span<const Call> timed) {
  constexpr double kOneTick = 1e-9;
  std::vector<double> seconds;
  seconds.reserve(timed.size());
  for (const Call& call : timed) seconds.push_back(Seconds(call.wall).count());
  return std::max(stats::median(std::move(seconds)), kOneTick);
}

void Timings::add_turn(std::span<const Call> timed, std::optional<double> peers) {
  add_earlier_turn(timed);
  turn_over_peers_.push_back(turn_seconds_.back() / peers.value_or(1));
}

void Timings::add_earlier_turn(std::span<const Call> timed) {
  for (const Call& call : timed) {
    call_ms_.push_back(Milliseconds(call.wall).count());
    calls_.push_back(call);
    wall_ += call.wall;
    cpu_ += call.cpu;
  }
  const double seconds = turn_seconds_.emplace_back(turn_time(timed));
  sorted_turns_.insert(std::ranges::upper_bound(sorted_turns_, seconds), seconds);
}

bool Timings::is_precise(double tolerance) const {
  const auto interval = stats::median_interval(sorted_turns_);
  return interval && interval->high <= interval->low * (1 + tolerance);
}

bool Timings::trends() const { return stats::trends(std::span(turn_seconds_).last(new_turns())); }

bool Timings::trends_alone() const { return trends() && stats::trends(turn_over_peers_); }

void Timings::describe(Result& result, const Case& spec, Protocol protocol,
                       std::size_t batches) const {
  const auto for_one_batch = [&](std::vector<double> times) {
    for (double& time : times) time /= static_cast<double>(batches);
    return times;
  };
  const auto calls = sorted(for_one_batch(call_ms_));
  const auto turn_times = for_one_batch(turn_seconds_);
  const double median = stats::quantile(calls, 0.5);
  const double mean = stats::mean(calls);
  result.steps = calls.size();
  result.latency_ms = {.median = median,
                       .mean = mean,
                       .stdev = stats::standard_deviation(calls),
                       .p95 = stats::supported_quantile(calls, 0.95),
                       .p99 = stats::supported_quantile(calls, 0.99)};

  // From turns, because the calls within one are not independent; and widened for launches.
  auto noise = stats::median_interval(sorted(turn_times));
  if (!noise) noise = stats::geometric_mean_interval(turn_times);
  if (noise) {
    constexpr double kZ = 1.96;
    const double launches = kZ * stats::kLaunchSpread * median / std::sqrt(result.launches);
    const double below = std::max(0.0, median - to_ms(Seconds(noise->low)));
    const double above = std::max(0.0, to_ms(Seconds(noise->high)) - median);
    result.latency_ms.low = std::max(0.0, median - std::hypot(below, launches));
    result.latency_ms.high = median + std::hypot(above, launches);
  }

  const Seconds step = Milliseconds(protocol == Protocol::classic ? mean : median);
  result.throughput = throughput_of(spec, step);
  if (new_turns() > 0) result.yardstick_ms.reset();
  if (!yardstick_ms_.empty() && new_turns() == turns())
    result.yardstick_ms = stats::median(yardstick_ms_);
  if (wall_.count() > 0) result.cores_used = cpu_ / wall_;
  definition_of(spec.task).add_figures(result, spec, calls_);
}

}  // namespace mlrace
