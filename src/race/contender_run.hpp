#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "race/earlier_race.hpp"
#include "race/fp32_checks.hpp"
#include "race/interfaces.hpp"
#include "race/output_checker.hpp"
#include "race/part_standings.hpp"
#include "race/timings.hpp"
#include "stats/stopping_rule.hpp"

namespace mlrace {

/// A contender as it enters a race.
struct RaceEntry {
  std::string name;
  std::string stack;
  Runner* runner = nullptr;
  bool may_be_reference = false;
  Fp32Form in_fp32;
  /// How its library is known to depart from fp32, which earns it the limit of fp16.
  std::optional<std::string> approximation;
  /// Whether it is a stack of the catalogue. What that does as the reference is the model's doing.
  bool is_built_in = false;
  /// What else than the stack may be to blame for a wrong output in fp32.
  std::optional<std::string> suspect;
  std::optional<Precision> precision;  ///< In place of the case's.
};

/// What the contenders of one case share.
struct RaceState {
  const Case& spec;
  const Rules& rules;
  const Clock& clock;
  Listener& listener;
  OutputChecker& checker;
  Fp32Checks& fp32_checks;
  PartStandings& parts;
  std::size_t contenders = 0;

  bool one_turn_a_launch = false;  ///< Set where no two workers fit in memory together.
  int rounds = 0;
  Seconds call_time{};        ///< Time in warm-up calls and turns.
  Seconds foreign_cpu{};      ///< What other programs took of the cores during that time.
  Seconds launch_overhead{};  ///< The part of that time that was a cost of launching.
  Bytes gpu_memory = std::numeric_limits<Bytes>::max();  ///< What is free for the workers.
  std::size_t cases = 1;  ///< In the whole run, whose gate they share.
  const EarlierRace* earlier = nullptr;
  std::function<Seconds()> yardstick;
  Grader* grader = nullptr;
  Runner* reference = nullptr;  ///< Where that is no contender.
  std::size_t batches = 1;

  /// What counts against the budget. Launches, first calls and checks do not.
  [[nodiscard]] Seconds spent() const { return call_time - launch_overhead; }
};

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
  /// On a card that counts energy, runs a stretch of untimed steps to find that of one.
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
  void check_in_fp32();
  void warm_up(Call first);
  void read_settings();
  void judge(const OutputFiles& output_files);
  void judge_quality();
  void time_apart();
  [[nodiscard]] bool is_judged_by_quality() const;
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] bool is_stateless() const;
  [[nodiscard]] Precision judged_as(const Precision& precision) const;
  [[nodiscard]] std::string with_suspect(const std::string& fault) const;
  std::vector<Call> budgeted_calls(int count);
  void announce(Phase phase, Call call);
  void fail(const Failure& failure);

  Runner& runner_;
  Fp32Form in_fp32_;
  RaceState& state_;
  bool may_be_reference_;
  bool is_built_in_;
  bool is_users_export_;
  bool is_reference_ = false;
  bool is_timed_apart_ = false;
  std::optional<std::string> approximation_;
  std::optional<std::string> suspect_;
  Result result_;
  Timings timings_;

  Call last_call_;
  Seconds step_time_{};
  bool warm_up_settled_ = false;
  int launch_calls_ = 0;
  Seconds launch_time_{};
};

}  // namespace mlrace
