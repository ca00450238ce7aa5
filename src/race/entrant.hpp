#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/result.hpp"
#include "stats/stopping_rule.hpp"

namespace mlrace {

/// The calls of one turn. Its first may be a discarded one.
struct TurnCalls {
  std::vector<Call> calls;
  std::size_t discarded = 0;

  [[nodiscard]] std::span<const Call> timed() const { return std::span(calls).subspan(discarded); }
};

/// What the round loop needs of a contender, be it a worker or a server. A Failure never escapes;
/// it becomes the contender's result.
class Entrant {
 public:
  /// A turn of the race that this one goes on from.
  struct EarlierTurn {
    int launch = 0;
    double time = 0;  ///< In seconds.
  };

  virtual ~Entrant() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual bool has_failed() const = 0;
  /// By their round.
  [[nodiscard]] virtual std::map<int, EarlierTurn> earlier_turns() const = 0;
  /// Whether it lost that race.
  [[nodiscard]] virtual bool has_lost_earlier() const { return false; }

  /// Says that it is about to be made ready, so that its launch may overlap with others.
  virtual void expect_launch() {}
  /// Launches, checks and warms it up, unless it is ready. False if it has failed.
  virtual bool make_ready() = 0;
  virtual void stop() = 0;

  /// Empty if it fails. The turn does not count until it is recorded.
  virtual std::optional<TurnCalls> take_turn() = 0;
  /// Its latest call as a turn. Before the first round, that is from its warm-up.
  [[nodiscard]] virtual TurnCalls last_call() const = 0;
  /// Counts the turn. `peers` is the typical turn time of the others in its round, if there were
  /// any.
  virtual void record(const TurnCalls& turn, std::optional<double> peers) = 0;
  virtual void record_yardstick(Seconds /*time*/) {}

  /// About what its shortest turn takes; 0 while that is unknown.
  [[nodiscard]] virtual Seconds step_time() const = 0;
  /// What its first launch took.
  [[nodiscard]] virtual Seconds launch_cost() const = 0;
  /// What so many rounds and launches would take of the budget.
  [[nodiscard]] virtual Seconds time_for(const stats::Forecast& forecast) const = 0;

  /// Whether this launch may be judged slower. A runtime can hold one speed for its first calls and
  /// then get faster, so the launch must have run for a while.
  [[nodiscard]] virtual bool is_droppable() const { return true; }
  /// Makes untimed calls until it is droppable, or the case has spent `spending_limit`.
  virtual void outlast_plateau(Seconds /*spending_limit*/) {}
  /// Whether it takes a turn in every round, even once it has lost.
  [[nodiscard]] virtual bool runs_every_round() const { return false; }
  /// Whether its own figures need further turns, whatever the verdict. `has_rivals` if any other is
  /// left.
  [[nodiscard]] virtual bool needs_turns(bool has_rivals) const = 0;
};

}  // namespace mlrace
