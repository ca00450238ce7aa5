#pragma once

#include <span>
#include <vector>

#include "race/entrant.hpp"
#include "race/ranking.hpp"
#include "race/round_state.hpp"
#include "stats/baseline_test.hpp"

namespace mlrace {

/// What the rounds so far say of one group of contenders, who are known by their place in it.
class Standings {
 public:
  /// It begins with the rounds of the earlier race, if there was one.
  Standings(const std::vector<Entrant*>& contenders, const RoundState& state);

  /// `launch` counts from 1 after those of the earlier race.
  void add_round(int launch, std::span<const stats::Turn> turns);
  void withdraw_failed();
  void drop_if_beaten(std::size_t contender);

  [[nodiscard]] const stats::StoppingRule& rule() const { return rule_; }
  [[nodiscard]] const stats::BaselineTest& gate() const { return gate_; }
  [[nodiscard]] stats::Advice advice() const { return advice_; }
  [[nodiscard]] int earlier_launches() const { return earlier_launches_; }
  [[nodiscard]] bool has_rounds() const { return has_rounds_; }

  /// What it would probably take to settle the race.
  struct Cost {
    Seconds timing{};
    double rounds = 0;
    int launches = 0;
  };
  [[nodiscard]] Cost cost_to_settle() const;

  [[nodiscard]] Ranking ranking() const;

 private:
  void replay();

  const std::vector<Entrant*>& contenders_;
  stats::StoppingRule rule_;
  stats::BaselineTest gate_;
  stats::Advice advice_ = stats::Advice::keep_racing;
  int earlier_launches_ = 0;
  bool has_rounds_ = false;
};

}  // namespace mlrace
