#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "domain/explanation.hpp"
#include "domain/plan.hpp"
#include "domain/quality.hpp"
#include "domain/settings.hpp"
#include "domain/status.hpp"
#include "support/fields.hpp"

namespace mlrace {

/// A figure that may not have been measured.
using Figure = std::optional<double>;

/// One call of a step.
struct Call {
  std::chrono::nanoseconds wall{};
  std::chrono::nanoseconds cpu{};
  /// In generation, the time of an adjacent call for one token.
  std::optional<std::chrono::nanoseconds> first_token;
  /// How many steps the call made. Its times are their mean.
  int repeats = 1;
};

/// Why a call was made. Only `timed` calls enter the figures.
enum class Phase { first, warmup, discarded, timed };
constexpr auto names_of(Phase /*tag*/) {
  using enum Phase;
  return std::to_array<EnumName<Phase>>(
      {{first, "first"}, {warmup, "warmup"}, {discarded, "discarded"}, {timed, "timed"}});
}

/// A call, with when and why it was made.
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

  MLRACE_FIELDS(value, low, high)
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

  MLRACE_FIELDS(median, low, high, mean, stdev, p95, p99)
};

/// How much is done in a second.
struct Throughput {
  Figure value;
  std::string unit = "samples/s";

  MLRACE_FIELDS(value, unit)
};

/// Whether the outputs are the reference's. `close` is within the limit of a lower precision.
enum class AgreementState { unchecked, match, close, mismatch };
constexpr auto names_of(AgreementState /*tag*/) {
  using enum AgreementState;
  return std::to_array<EnumName<AgreementState>>(
      {{unchecked, "unchecked"}, {match, "match"}, {close, "close"}, {mismatch, "mismatch"}});
}

/// How near a contender's outputs came to the reference's.
struct Agreement {
  AgreementState state = AgreementState::unchecked;
  Figure error;  ///< Relative L2 distance from the reference.
  Figure limit;
  std::optional<std::string> note;  ///< What qualifies the state, such as a near-tie.
  /// Of the outputs that it was compared with, if they were not in fp32.
  std::optional<Precision> reference_precision;

  MLRACE_FIELDS(state, error, limit, note, reference_precision)
};

/// A contender against the baseline, over the rounds that both ran.
struct BaselineRatio {
  Estimate ratio;
  bool shown_slower = false;

  static void fields(auto& self, auto&& field) {
    Estimate::fields(self.ratio, field);
    MLRACE_SOME_FIELDS(shown_slower)
  }
};

/// What a contender costs before its first timed call.
struct ColdCosts {
  Figure load_ms;
  Figure first_call_ms;
  /// Whether other workers were starting meanwhile, which lengthens them.
  bool load_overlapped = false;
  bool first_call_overlapped = false;

  [[nodiscard]] bool has_overlapped() const { return load_overlapped || first_call_overlapped; }
  MLRACE_FIELDS(load_ms, first_call_ms, load_overlapped, first_call_overlapped)
};

/// Of a step that generates tokens.
struct Generated {
  Figure first_token_ms;
  Figure decode_tokens_per_s;         ///< Of the whole batch, after its first tokens.
  Figure cache_mib;                   ///< Of the keys and values, at the end.
  std::optional<std::string> sample;  ///< The text.

  MLRACE_FIELDS(first_token_ms, decode_tokens_per_s, cache_mib, sample)
};

/// Of a step on a GPU.
struct CardUse {
  Figure peak_device_mib;
  Figure energy_j;  ///< What the whole card draws during a step.

  MLRACE_FIELDS(peak_device_mib, energy_j)
};

/// Of a step whose work is known.
struct RooflineUse {
  Figure flop_per_s;
  Figure roofline_share;  ///< The least time that the device's ceilings allow, over the median.

  MLRACE_FIELDS(flop_per_s, roofline_share)
};

/// Of a model that mlrace has loaded or exported.
struct WeightSize {
  Figure bits_per_weight;  ///< All that its weights take, over their number in the checkpoint.
  Figure file_mib;         ///< Of the export that it loads.

  MLRACE_FIELDS(bits_per_weight, file_mib)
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
  ColdCosts cold;
  Figure peak_rss_mib;
  Figure cores_used;  ///< CPU time over wall time.
  Agreement agreement;
  StringMap versions;
  Settings effective;
  std::optional<BaselineRatio> vs_baseline;
  /// The speed-up of the replicas over one of them, divided by their number: 1 is perfect scaling.
  Estimate scaling_efficiency;
  std::optional<std::string> node;  ///< Of a cluster.
  /// The time of a fixed workload between its rounds, which tells how fast the machine then was.
  Figure yardstick_ms;
  Figure cost_per_million;  ///< Samples, or tokens where it generates, at the plan's price.
  std::optional<Quality> quality;
  /// The precision that it was entered in. An earlier release stored none.
  std::optional<Precision> entered_in;
  Generated generated;
  CardUse card;
  RooflineUse roofline;
  WeightSize weights;
  std::optional<Serving> serving;
  std::map<std::string, double> figures;  ///< Any others that its task has, by their keys.

  /// Whether it is not shown within the limit on quality, but has rough timings all the same.
  [[nodiscard]] bool is_timed_apart() const { return status != Status::ok && steps > 0; }
  /// Whether more examples might show that its drop is within the limit. One that matches the
  /// reference in fp32 can lose nothing, however few they are.
  [[nodiscard]] bool is_unproven(double limit) const {
    return quality && quality->drop && agreement.state != AgreementState::match &&
           !drops_more_than(*quality, limit) && !is_shown_within(*quality, limit) &&
           precision().value_or(entered_in.value_or(Precision())) != Precision::fp32;
  }
  /// Whether it was timed, and either agreed with the reference or has a perplexity beside that of
  /// one.
  [[nodiscard]] bool is_checked() const {
    const bool has_rise = quality && quality->is_of_text() && quality->drop;
    return status == Status::ok && (agreement.state != AgreementState::unchecked || has_rise);
  }

  /// The precision that it ran in, if its worker said.
  [[nodiscard]] std::optional<Precision> precision() const {
    const auto name = setting_of(effective, setting::kPrecisionUsed);
    return name ? std::optional(Precision::named(*name)) : std::nullopt;
  }

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(name, stack)
    field("precision", self.entered_in);
    MLRACE_SOME_FIELDS(status, reason, steps, launches, latency_ms, throughput, ratio, vs_baseline)
    ColdCosts::fields(self.cold, field);
    Generated::fields(self.generated, field);
    CardUse::fields(self.card, field);
    RooflineUse::fields(self.roofline, field);
    WeightSize::fields(self.weights, field);
    MLRACE_SOME_FIELDS(peak_rss_mib, cores_used, yardstick_ms, cost_per_million, scaling_efficiency,
                       node, agreement, quality, serving, figures, versions, effective)
  }
};

/// What one step must do, whichever stack runs it.
struct Work {
  double flops = 0;
  double bytes = 0;  ///< Of the weights, inputs and outputs, each moved once, in fp32.

  MLRACE_FIELDS(flops, bytes)
};

/// How a race ended: with nobody timed, with one, or as a contest with one of three outcomes.
enum class VerdictKind { none, single, winner, tie, unresolved };
constexpr auto names_of(VerdictKind /*tag*/) {
  using enum VerdictKind;
  return std::to_array<EnumName<VerdictKind>>({{none, "none"},
                                               {single, "single"},
                                               {winner, "winner"},
                                               {tie, "tie"},
                                               {unresolved, "unresolved"}});
}

/// The contender to take.
struct Choice {
  std::string name;
  /// The largest fraction by which it may be slower than the best. Empty after too few rounds.
  Figure at_most;

  MLRACE_FIELDS(name, at_most)
};

/// Who is fastest in a case.
struct Verdict {
  VerdictKind kind = VerdictKind::none;
  Strings fastest;  ///< All that were not shown slower, the leader first.
  Strings caveats;  ///< Sentences that qualify the verdict.
  std::optional<Choice> choice;
  Figure needs_s;  ///< If it is unresolved, roughly how much more timing would settle it.

  /// Whether the leader is not the choice, as when its outputs are unchecked.
  [[nodiscard]] bool has_passed_over_leader() const {
    return choice && !fastest.empty() && choice->name != fastest.front();
  }

  /// Whether two or more contenders were timed against each other.
  [[nodiscard]] bool is_contested() const {
    return kind != VerdictKind::none && kind != VerdictKind::single;
  }

  MLRACE_FIELDS(kind, fastest, choice, needs_s, caveats)
};

/// Who is fastest in one part of a step, such as the prefill of a generation.
struct PartVerdict {
  std::string part;
  VerdictKind kind = VerdictKind::none;
  Strings fastest;                         ///< All that were not shown slower, the leader first.
  std::map<std::string, Estimate> ratios;  ///< By contender, its time over the leader's.

  MLRACE_FIELDS(part, kind, fastest, ratios)
};

/// How the contenders shared the machine.
enum class Schedule { interleaved, grouped, alternating, sequential };
constexpr auto names_of(Schedule /*tag*/) {
  using enum Schedule;
  return std::to_array<EnumName<Schedule>>({{interleaved, "interleaved"},
                                            {grouped, "grouped"},
                                            {alternating, "alternating"},
                                            {sequential, "sequential"}});
}

/// All that was found in one case.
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
  bool backbone_only = false;  ///< Whether the step stops short of the model's head.
  std::optional<TextUse> texts;
  std::optional<DataUse> data;
  std::optional<PassageUse> passage;
  Figure max_drop;  ///< The limit on the loss of quality, which may be the task's default.
  std::vector<PartVerdict> part_verdicts;
  /// Where precisions are mixed, those that no other beats in time, memory and quality at once.
  std::optional<Strings> frontier;
  std::optional<Explanation> explanation;

  [[nodiscard]] Precision precision_of(const Result& result) const {
    return result.entered_in.value_or(spec.precision);
  }

  /// The contender must have a result.
  [[nodiscard]] const Result& result_of(const std::string& name) const {
    const auto found = std::ranges::find(results, name, &Result::name);
    return results.at(static_cast<std::size_t>(found - results.begin()));
  }

  /// Whether more rounds could settle it. Means that were taken one after another cannot be added
  /// to without raising their error rate.
  [[nodiscard]] bool can_go_on() const {
    return complete && verdict.kind == VerdictKind::unresolved && schedule != Schedule::sequential;
  }

  /// Whether other work took enough of the cores to inflate the times.
  [[nodiscard]] bool was_contended() const {
    constexpr double kNoticeableCores = 0.2;
    constexpr double kNoticeableShare = 0.05;
    return foreign_cores >= std::max(kNoticeableCores, kNoticeableShare * spec.threads);
  }

  static void fields(auto& self, auto&& field) {
    Case::fields(self.spec, field);
    MLRACE_SOME_FIELDS(complete, schedule, rounds, timing_s, foreign_cores, foreign_device_mib,
                       throttled_by, work, backbone_only, texts, data, passage, max_drop, verdict,
                       part_verdicts, frontier, results)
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
