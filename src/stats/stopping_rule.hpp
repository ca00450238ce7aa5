#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "stats/pairing.hpp"

namespace mlrace::stats {

/// One contender's turn in a round.
struct Turn {
  std::size_t contender = 0;
  double time = 0;        ///< Positive, in any unit.
  bool droppable = true;  ///< False while it may still be on a warm-up plateau.
};

/// What the race should do next.
enum class Advice {
  keep_racing,
  relaunch,  ///< Fresh launches would narrow a close contest more than further rounds.
  confirm,   ///< A close contest is settled but for its confirmation on fresh launches.
  winner,
  tie,
};

/// Whether the advice is that the race is over.
constexpr bool is_final(Advice advice) { return advice == Advice::winner || advice == Advice::tie; }

/// What it would probably take to settle a contest.
struct Forecast {
  double rounds = 0;
  int launches = 0;  ///< Fresh ones, beyond those that have run.
};

/// Decides, after every round, who is out of the race and whether it is over. It sees only numbers:
/// budgets and processes belong to the loop that calls it.
class StoppingRule {
 public:
  /// A launch counts towards confirming a close call once it has run this many rounds.
  static constexpr int kRoundsToConfirm = 5;
  static constexpr int kLaunchesToConfirm = 3;

  /// `rivals` is the number in the whole case, which the error rate is corrected for; it exceeds
  /// `contenders` when they race in groups. `rounds_to_confirm` is 1 where every round is a
  /// launch of its own.
  StoppingRule(std::size_t contenders, std::size_t rivals, double tie,
               int rounds_to_confirm = kRoundsToConfirm);

  /// Takes in a round, and drops those who are now shown to be slower than a survivor.
  void add_round(int launch, std::span<const Turn> turns);

  /// Takes out a contender that has failed. Those who lost only to it are back in the race.
  /// False if it was out already.
  bool withdraw(std::size_t contender);

  /// Those who are shown to be slower than a survivor, and stay only as they were not droppable.
  [[nodiscard]] std::vector<std::size_t> beaten_but_kept() const;
  /// Drops the contender if it is one of those, now that its speed is known to be no plateau.
  void drop_if_beaten(std::size_t contender);

  [[nodiscard]] Advice advice() const;

  /// Those still in the race, in order of entry.
  [[nodiscard]] const std::vector<std::size_t>& survivors() const { return survivors_; }
  /// The survivor whose worst gap to another is least. There must be one.
  [[nodiscard]] std::size_t leader() const;
  /// log(contender's time / other's) with its 95% interval, if the two have met.
  [[nodiscard]] std::optional<Gap> gap(std::size_t contender, std::size_t other) const;

  /// The most that log(the contender's time / its rival's) may be, at the error rate of a decision.
  /// Both must be survivors. Infinite while they have had too few rounds.
  [[nodiscard]] double most_behind(std::size_t contender, std::size_t rival) const;
  /// For the contest between two survivors.
  [[nodiscard]] Forecast forecast(std::size_t one, std::size_t other) const;

 private:
  enum class Finding { open, slower, faster, tied };

  [[nodiscard]] std::size_t place_of(std::size_t one, std::size_t other) const;
  [[nodiscard]] const Pairing& pairing(std::size_t one, std::size_t other) const;
  [[nodiscard]] Finding finding(const Pairing& pairing) const;
  [[nodiscard]] bool is_confirmed(const Pairing& pairing, Finding found) const;
  [[nodiscard]] std::optional<Advice> launch_for(const Pairing& pairing, Finding found) const;
  [[nodiscard]] bool beats(std::size_t contender, std::size_t other) const;
  [[nodiscard]] bool is_beaten(std::size_t loser) const;
  void drop_losers();

  std::size_t contenders_;
  double log_tie_;
  int rounds_to_confirm_;
  Confidence deciding_;
  Confidence reporting_;
  std::vector<Pairing> pairings_;  // log(lower index's time / higher index's).
  std::vector<Finding> findings_;  // Of each of those, as of its latest round.
  std::vector<std::size_t> entered_;
  std::vector<std::size_t> survivors_;
  std::vector<bool> droppable_;
};

}  // namespace mlrace::stats
