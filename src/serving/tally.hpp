#pragma once

#include <span>
#include <vector>

#include "domain/result.hpp"
#include "race/timings.hpp"
#include "serving/load.hpp"

namespace mlrace {

/// Whether the request was answered within every limit.
bool meets(const Reply& reply, const Slo& slo);

/// The counts of one window, and its time.
ServedWindow summarize_window(const LoadOutcome& outcome, const Load& load, const Case& spec,
                              const Slo& slo, Seconds timeout);

/// The completed requests, as the store keeps them.
std::vector<Call> calls_of(const LoadOutcome& outcome);

/// One server's windows in one case, and the figures that follow from them.
class Tally {
 public:
  /// A window that only tried a rate. It is kept for the curve, and enters no other figure.
  void add_trial(const ServedWindow& window) { windows_.push_back(window); }
  void add(const ServedWindow& window, const LoadOutcome& outcome);
  /// From before the run was resumed. Each request is taken to have the window's mean length.
  void add_earlier(const ServedWindow& window, std::span<const Call> calls);

  [[nodiscard]] const std::vector<ServedWindow>& windows() const { return windows_; }
  [[nodiscard]] std::size_t completed() const { return timings_.call_ms().size(); }

  /// Fills in `serving`, and if the result is ok, the latency and throughput.
  void describe(Result& result, const Case& spec) const;

 private:
  std::vector<ServedWindow> windows_;
  Timings timings_;
  std::vector<double> ttft_ms_;
  std::vector<double> tpot_ms_;
};

}  // namespace mlrace
