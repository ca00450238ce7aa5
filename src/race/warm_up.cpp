#include "race/warm_up.hpp"

#include <algorithm>
#include <span>

#include "stats/settling.hpp"

namespace mlrace {
namespace {

// When to give up on times that do not settle: after many calls, or a few that took long enough.
constexpr int kMostCalls = 50;
constexpr int kPatientCalls = 6;
constexpr Seconds kPatientTime{2};

// A call that takes this many times as long as a later one was still cold.
constexpr double kColdFactor = 1.5;

}  // namespace

WarmUp::WarmUp(const Rules& rules, std::optional<Seconds> allowance, Seconds first_call)
    : rules_(rules), allowance_(allowance), seconds_{first_call.count()} {}

void WarmUp::add(Seconds call) {
  seconds_.push_back(call.count());
  spent_ += call;
}

bool WarmUp::is_over() const {
  const auto calls = std::ssize(seconds_);
  if (calls < rules_.warmup) return false;
  if (rules_.protocol == Protocol::classic) return true;
  if (calls < 2) return false;
  if (has_settled() || calls >= kMostCalls) return true;
  const double previous = seconds_[seconds_.size() - 2];
  const bool is_still_speeding_up = previous > kColdFactor * seconds_.back();
  if (is_still_speeding_up) return false;
  const Seconds warm_time = spent_ - cold_time();
  return (calls >= kPatientCalls && warm_time >= kPatientTime) ||
         (allowance_ && warm_time >= allowance_);
}

bool WarmUp::has_settled() const { return stats::has_settled(seconds_); }

Seconds WarmUp::step_time() const { return Seconds(std::ranges::min(seconds_)); }

Seconds WarmUp::cold_time() const {
  double cold = 0;
  for (const double call : std::span(seconds_).subspan(1)) {
    cold += std::max(0.0, call - kColdFactor * seconds_.back());
  }
  return Seconds(cold);
}

}  // namespace mlrace
