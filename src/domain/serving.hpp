#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/case.hpp"
#include "domain/head.hpp"
#include "support/fields.hpp"
#include "support/units.hpp"

namespace mlrace {

/// The load generator's limits. The first leaves room below a process's usual 1024 open files.
constexpr std::size_t kMostInFlight = 512;
constexpr std::size_t kMostRequestsAWindow = 20'000;
constexpr double kMostRate = 10'000;

/// The path that serves a head which gives scores.
inline std::optional<Scoring> scoring_of(AnswerKind answer) {
  if (answer == AnswerKind::score) return Scoring::rerank;
  if (answer == AnswerKind::one_class || answer == AnswerKind::classes) return Scoring::predict;
  return std::nullopt;
}

inline bool can_be_raced_as_server(AnswerKind answer) {
  return answer == AnswerKind::embedding || scoring_of(answer);
}

/// The limits that a request must keep to count towards goodput.
struct Slo {
  std::optional<Seconds> ttft;  ///< The time to the first token.
  std::optional<Seconds> tpot;  ///< The time for each later token.
  std::optional<Seconds> latency;

  [[nodiscard]] bool is_set() const { return ttft || tpot || latency; }

  static void fields(auto& self, auto&& field) {
    field("ttft_s", self.ttft);
    field("tpot_s", self.tpot);
    field("latency_s", self.latency);
  }
};

/// A percentile is empty unless five requests lie beyond it.
struct Percentiles {
  std::optional<double> median;
  std::optional<double> p95;
  std::optional<double> p99;

  MLRACE_FIELDS(median, p95, p99)
};

/// A stretch of load on one server, which begins and ends with no request in flight.
struct ServedWindow {
  int round = 0;
  int launch = 0;
  bool is_counted = false;  ///< False if it only tried a rate.
  std::optional<double> rate;
  double seconds = 0;
  std::size_t sent = 0;
  std::size_t completed = 0;
  std::size_t within_slo = 0;
  std::size_t stopped_early = 0;
  std::size_t prompt_tokens = 0;  ///< As far as the server reports them.
  std::size_t output_tokens = 0;
  std::map<std::string, std::size_t> failures;  ///< By their kind.
  std::optional<double> median_ms;
  double comparable_ms = 0;   ///< What it is ranked by at a fixed load.
  double lag_ms = 0;          ///< The 95th percentile of how late the generator sent.
  double generator_busy = 0;  ///< The share of the time that it computed.

  MLRACE_FIELDS(round, launch, is_counted, rate, seconds, sent, completed, within_slo,
                stopped_early, prompt_tokens, output_tokens, failures, median_ms, comparable_ms,
                lag_ms, generator_busy)
};

/// How a server fared under load.
struct Serving {
  std::size_t sent = 0;
  std::size_t completed = 0;
  std::size_t failed = 0;
  std::map<std::string, std::size_t> failures;
  std::size_t stopped_early = 0;
  std::size_t output_tokens = 0;
  std::optional<double> tokens_per_s;
  std::optional<double> goodput;  ///< Requests a second that were answered within the SLO.
  std::optional<double> max_rate;
  std::optional<double> max_rate_low;
  std::optional<double> max_rate_high;
  Percentiles ttft_ms;
  Percentiles tpot_ms;
  std::vector<ServedWindow> windows;

  MLRACE_FIELDS(sent, completed, failed, failures, stopped_early, output_tokens, tokens_per_s,
                goodput, max_rate, max_rate_low, max_rate_high, ttft_ms, tpot_ms, windows)
};

}  // namespace mlrace
