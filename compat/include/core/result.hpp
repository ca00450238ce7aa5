// Outside the guard, since that header ends by including this one.
#include "../worker.hpp"

#ifndef MLRACE_CORE_RESULT_HPP
#define MLRACE_CORE_RESULT_HPP

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "plan.hpp"
#include "status.hpp"

namespace mlrace {

/// A figure that may not have been measured.
using Figure = std::optional<double>;

/// The setting `key`, if it is there and of that type.
template <typename Value>
std::optional<Value> setting_of(const Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  if (found == settings.end() || !std::holds_alternative<Value>(found->second)) return std::nullopt;
  return std::get<Value>(found->second);
}

/// One call of a step.
struct Call {
  std::chrono::nanoseconds wall{};
  std::chrono::nanoseconds cpu{};
  /// In generation, the time of an adjacent call for one token.
  std::optional<std::chrono::nanoseconds> first_token;
};

/// Why a call was made. Only `timed` calls enter the figures.
enum class Phase { first, warmup, discarded, timed };
constexpr auto names_of(Phase /*tag*/) {
  return std::to_array<std::string_view>({"first", "warmup", "discarded", "timed"});
}

struct Sample {
  int launch = 0;
  std::optional<int> round;
  Phase phase = Phase::timed;
  Call call;
};

/// A value with its 95% interval, which takes a few rounds to exist.
struct Estimate {
  Figure value;
  Figure low;
  Figure high;
};

/// Milliseconds a step.
struct Latency {
  Figure median;
  Figure low;
  Figure high;
  Figure mean;
  Figure stdev;
  Figure p95;
  Figure p99;
};

struct Throughput {
  Figure value;
  std::string unit = "samples/s";
};

enum class AgreementState { unchecked, match, close, mismatch };
constexpr auto names_of(AgreementState /*tag*/) {
  return std::to_array<std::string_view>({"unchecked", "match", "close", "mismatch"});
}

struct Agreement {
  AgreementState state = AgreementState::unchecked;
  Figure error;  ///< Relative L2 distance from the reference.
  Figure limit;
  std::optional<std::string> note;  ///< What qualifies the state, such as a near-tie.
};

/// A contender against the baseline, over the rounds that both ran.
struct Contrast {
  Estimate ratio;
  bool shown_slower = false;
};

/// How one contender fared in one case.
struct Result {
  std::string name;
  std::string stack;
  Status status = Status::ok;
  std::optional<std::string> reason;
  std::size_t steps = 0;
  int launches = 0;
  Latency latency_ms;
  Throughput throughput;
  Estimate ratio;  ///< Time over the leader's time.
  Figure first_token_ms;
  Figure decode_tokens_per_s;  ///< Of the whole batch, after its first tokens.
  Figure load_ms;
  Figure first_call_ms;
  Figure peak_rss_mib;
  Figure cores_used;  ///< CPU time over wall time.
  Agreement agreement;
  StringMap versions;
  Settings effective;
  Figure peak_device_mib;
  Figure energy_j;  ///< What the whole card draws during a step.
  Figure flop_per_s;
  Figure roofline_share;  ///< The least time that the device's ceilings allow, over the median.
  std::optional<Contrast> vs_baseline;
  /// The time of one replica on its share of the hardware, over that of all, over their number.
  Estimate scaling_efficiency;
  std::optional<std::string> node;  ///< Of a cluster.
};

/// What one step must do, whichever stack runs it.
struct Work {
  double flops = 0;
  double bytes = 0;  ///< Of the weights, inputs and outputs, each moved once, in fp32.
};

enum class VerdictKind { none, single, winner, tie, unresolved };
constexpr auto names_of(VerdictKind /*tag*/) {
  return std::to_array<std::string_view>({"none", "single", "winner", "tie", "unresolved"});
}

struct Verdict {
  VerdictKind kind = VerdictKind::none;
  Strings fastest;  ///< All that were not shown slower, the leader first.
  Strings caveats;  ///< Sentences that qualify the verdict.
};

/// How the contenders shared the machine.
enum class Schedule { interleaved, grouped, alternating, sequential };
constexpr auto names_of(Schedule /*tag*/) {
  return std::to_array<std::string_view>({"interleaved", "grouped", "alternating", "sequential"});
}

struct CaseResult {
  Case spec;
  Verdict verdict;
  std::vector<Result> results;
  Schedule schedule = Schedule::interleaved;
  int rounds = 0;
  Figure timing_s;            ///< Time spent on warm-up and rounds.
  Figure foreign_cores;       ///< Cores that other work kept busy meanwhile.
  bool complete = true;       ///< False if the run was interrupted during this case.
  Figure foreign_device_mib;  ///< The most that other programs held of the card.
  Strings throttled_by;
  std::optional<Work> work;

  /// The contender must have a result.
  [[nodiscard]] const Result& result_of(const std::string& name) const {
    return results.at(static_cast<std::size_t>(std::ranges::find(results, name, &Result::name) -
                                               results.begin()));
  }

  /// Whether other work took enough of the cores to inflate the times.
  [[nodiscard]] bool was_contended() const {
    constexpr double kNoticeableCores = 0.2;
    constexpr double kNoticeableShare = 0.05;
    return foreign_cores >= std::max(kNoticeableCores, kNoticeableShare * spec.threads);
  }
};

/// A result that says only why there is none.
inline Result failed_result(const Contender& contender, Status status, std::string reason) {
  return {.name = contender.name,
          .stack = contender.stack,
          .status = status,
          .reason = std::move(reason)};
}

}  // namespace mlrace

#endif  // MLRACE_CORE_RESULT_HPP
