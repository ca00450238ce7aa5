#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "race/contender_judge.hpp"
#include "race/energy_meter.hpp"
#include "race/race_state.hpp"
#include "race/timings.hpp"
#include "stats/stopping_rule.hpp"

namespace mlrace {

/// The first call after a switch runs on cold caches, which matters only to a short step.
constexpr Seconds kShortStep{0.05};

/// The calls of one turn. Its first may be a discarded one.
struct TurnCalls {
  std::vector<Call> calls;
  std::size_t discarded = 0;

  [[nodiscard]] std::span<const Call> timed() const { return std::span(calls).subspan(discarded); }
};

/// One contender's way through one case: launches, checks, warm-up and turns. A Failure never
/// escapes; it becomes the contender's result.
class ContenderRun {
 public:
  ContenderRun(const RaceEntry& entry, RaceState& state);

  /// Launches, checks and warms up a worker, unless one is ready. False if the contender has
  /// failed.
  bool make_ready();
  /// Says that it is about to be made ready, so that its launch may overlap with others.
  void expect_launch() {
    if (!has_failed()) runner_.expect_start();
  }
  void stop();

  /// Empty if the contender fails. The turn does not count until it is recorded.
  std::optional<TurnCalls> take_turn();
  /// The same for exactly `count` calls, none of them discarded.
  std::optional<TurnCalls> make_calls(int count);
  /// The last warm-up call as a turn, for when the budget allows no other.
  [[nodiscard]] TurnCalls last_call() const { return {{last_call_}}; }
  /// Counts the turn. `peers` is the typical turn time of the others in its round, if there were
  /// any.
  void record(const TurnCalls& turn, std::optional<double> peers);
  void record_yardstick(Seconds time) { timings_.add_yardstick(time); }
  /// Makes untimed calls until it is droppable, or the case has spent `spending_limit`.
  void outlast_plateau(Seconds spending_limit);
  /// On a card that counts energy, runs a stretch of untimed steps if its turns will be too short.
  void measure_energy();

  [[nodiscard]] const std::string& name() const { return result_.name; }
  [[nodiscard]] bool is_baseline() const { return name() == state_.rules.gate.baseline; }
  [[nodiscard]] bool has_failed() const { return result_.status != Status::ok; }
  /// Whether it lost the race that this one goes on from.
  [[nodiscard]] bool has_lost_earlier() const {
    return state_.earlier != nullptr && !state_.earlier->has_survived(name());
  }
  /// What its first launch took, up to the end of the first call.
  [[nodiscard]] Seconds launch_cost() const {
    return Milliseconds(result_.load_ms.value_or(0) + result_.first_call_ms.value_or(0));
  }
  /// What so many rounds and launches would take of the budget.
  [[nodiscard]] Seconds time_for(const stats::Forecast& forecast) const;
  [[nodiscard]] Seconds step_time() const { return step_time_; }
  [[nodiscard]] Bytes peak_memory() const;
  [[nodiscard]] Runner::GpuUse gpu_use() const { return runner_.gpu_use(); }
  [[nodiscard]] const Timings& timings() const { return timings_; }
  /// Whether this launch may be dropped from the race as slower. A runtime can hold one speed for
  /// its first calls and then get faster, so the launch must have run for a while.
  [[nodiscard]] bool is_droppable() const;
  /// Whether its times were still changing at the end.
  [[nodiscard]] bool never_settled() const;

  /// Its result, but for the ratios.
  [[nodiscard]] Result result() const;

 private:
  void restore(const EarlierRace& earlier);
  void launch_or_clear_gpu();
  void launch();
  Call start_and_call();
  void warm_up(Call first);
  void read_settings();
  void time_apart();
  std::vector<Call> budgeted_calls(int count);
  void announce(Phase phase, Call call);
  void fail(const Failure& failure);

  Runner& runner_;
  RaceState& state_;
  ContenderJudge judge_;
  EnergyMeter energy_{runner_};
  bool is_timed_apart_ = false;
  Result result_;
  Timings timings_;

  Call last_call_;
  Seconds step_time_{};
  bool warm_up_settled_ = false;
  int launch_calls_ = 0;
  Seconds launch_time_{};
};

}  // namespace mlrace
