#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "stats/stopping_rule.hpp"

namespace mlrace::stats {

/// Follows each contender against a baseline, round by round, until it is known whether the
/// contender is slower by more than a limit. Like the stopping rule, it sees only numbers.
class BaselineTest {
 public:
  struct Settings {
    std::size_t baseline = 0;
    std::optional<double> limit;  ///< A fraction. Without one, nobody is kept in the race.
    std::size_t comparisons = 1;  ///< In the whole run, which the error rate is corrected for.
    int rounds_to_confirm = StoppingRule::kRoundsToConfirm;
  };

  BaselineTest(std::size_t contenders, const Settings& settings);

  void add_round(int launch, std::span<const Turn> turns);
  /// Takes out a contender that has failed. Without the baseline there is nothing to watch.
  void withdraw(std::size_t contender);

  /// Those whose question is open, and with them the baseline. Empty once all is decided.
  [[nodiscard]] std::vector<std::size_t> needed() const;
  /// `keep_racing`, `relaunch` or `confirm`.
  [[nodiscard]] Advice advice() const;

  /// log(contender's time / the baseline's) with its 95% interval, if the two have met.
  [[nodiscard]] std::optional<Gap> gap(std::size_t contender) const;
  /// Whether it is established that the contender is slower than the baseline at all.
  [[nodiscard]] bool is_slower(std::size_t contender) const;

 private:
  struct Subject {
    Pairing pairing;
    bool is_warm = false;
  };

  [[nodiscard]] bool seems_slower(const Pairing& pairing) const;
  [[nodiscard]] bool is_confirmed(const Pairing& pairing) const;
  [[nodiscard]] bool is_open(const Subject& subject) const;

  Settings settings_;
  double log_limit_;
  Confidence deciding_;
  Confidence reporting_;
  std::map<std::size_t, Subject> subjects_;
};

}  // namespace mlrace::stats
