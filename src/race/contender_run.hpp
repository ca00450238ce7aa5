#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "race/contender_judge.hpp"
#include "race/energy_meter.hpp"
#include "race/entrant.hpp"
#include "race/race_state.hpp"
#include "race/timings.hpp"
#include "stats/stopping_rule.hpp"

namespace mlrace {

/// The first call after a switch runs on cold caches, which matters only to a short step.
constexpr Seconds kShortStep{0.05};

/// One worker's way through one case: launches, checks, warm-up and turns.
class ContenderRun final : public Entrant {
 public:
  ContenderRun(const RaceEntry& entry, RaceState& state);

  [[nodiscard]] const std::string& name() const override { return result_.name; }
  [[nodiscard]] bool has_failed() const override { return result_.status != Status::ok; }
  [[nodiscard]] std::map<int, EarlierTurn> earlier_turns() const override;
  [[nodiscard]] bool has_lost_earlier() const override {
    return state_.earlier != nullptr && !state_.earlier->has_survived(name());
  }

  void expect_launch() override {
    if (!has_failed()) runner_.expect_start();
  }
  bool make_ready() override;
  void stop() override;

  std::optional<TurnCalls> take_turn() override;
  [[nodiscard]] TurnCalls last_call() const override { return {{last_call_}}; }
  void record(const TurnCalls& turn, std::optional<double> peers) override;
  void record_yardstick(Seconds time) override { timings_.add_yardstick(time); }

  [[nodiscard]] Seconds step_time() const override { return step_time_; }
  [[nodiscard]] Seconds launch_cost() const override {
    return Milliseconds(result_.cold.load_ms.value_or(0) + result_.cold.first_call_ms.value_or(0));
  }
  [[nodiscard]] Seconds time_for(const stats::Forecast& forecast) const override;

  [[nodiscard]] bool is_droppable() const override;
  void outlast_plateau(Seconds spending_limit) override;
  [[nodiscard]] bool needs_turns(bool has_rivals) const override;

  /// A turn of exactly `count` calls, none of them discarded. Empty if the contender fails.
  std::optional<TurnCalls> make_calls(int count);
  /// On a card that counts energy, runs a stretch of untimed steps if its turns will be too short.
  void measure_energy();

  [[nodiscard]] bool is_baseline() const { return name() == state_.rules.gate.baseline; }
  [[nodiscard]] Bytes peak_memory() const;
  [[nodiscard]] Runner::GpuUse gpu_use() const { return runner_.gpu_use(); }
  [[nodiscard]] const Timings& timings() const { return timings_; }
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
