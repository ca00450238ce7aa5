#include "race/energy_meter.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "race/stopwatch.hpp"

namespace mlrace {
namespace {

constexpr Seconds kLongStep{0.5};

}  // namespace

Runner::Calls EnergyMeter::call(int count, Seconds step_time, const Clock& clock) {
  if (step_time < kLongStep) return runner_.call(count);
  const Stopwatch stopwatch(clock);
  const auto before = runner_.energy();
  Runner::Calls made = runner_.call(count);
  if (stopwatch.elapsed()) add(before, made.calls);
  return made;
}

void EnergyMeter::run_stretch(Seconds step_time, const Clock& clock) {
  constexpr Seconds kLag{0.1};
  constexpr Seconds kMostStretch{2};
  constexpr Seconds kRequestLength{0.01};
  constexpr double kLeastSteps = 20;
  constexpr double kMostCallsARequest = 1000;
  if (step_time >= kLongStep || steps_ > 0 || !runner_.energy()) return;

  // Each part ends as the count moves, so that the count is up to date at both ends.
  const int count =
      static_cast<int>(std::clamp(kRequestLength / step_time, 1.0, kMostCallsARequest));
  const auto run_for = [&](Seconds length) {
    const Seconds end = clock.now() + length;
    std::vector<Call> calls;
    for (bool has_moved = false; clock.now() < (has_moved ? end : end + 2 * kLag);) {
      const auto before = runner_.energy();
      std::ranges::copy(runner_.call(count).calls, std::back_inserter(calls));
      has_moved = runner_.energy() != before;
    }
    return calls;
  };

  const Stopwatch stopwatch(clock);
  run_for(kLag);
  const auto before = runner_.energy();
  const auto calls =
      run_for(std::clamp(kLeastSteps * step_time, kLeastStretch - kLag, kMostStretch));
  if (stopwatch.elapsed()) add(before, calls);
}

// In generation, each step is followed by a call for one token, whose share is left out.
void EnergyMeter::add(std::optional<double> before, std::span<const Call> calls) {
  Seconds in_steps{};
  Seconds in_first_tokens{};
  for (const Call& call : calls) {
    in_steps += call.wall;
    if (call.first_token) in_first_tokens += *call.first_token;
  }

  const auto after = runner_.energy();
  if (!before || !after || *after <= *before || in_steps == Seconds(0)) return;
  joules_ += (*after - *before) * (in_steps / (in_steps + in_first_tokens));
  for (const Call& call : calls) steps_ += static_cast<std::size_t>(call.repeats);
}

std::optional<double> EnergyMeter::joules_a_step() const {
  if (steps_ == 0) return std::nullopt;
  return joules_ / static_cast<double>(steps_);
}

}  // namespace mlrace
