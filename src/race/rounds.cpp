#include "race/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "race/stopwatch.hpp"
#include "race/turn_order.hpp"
#include "stats/baseline_test.hpp"

namespace mlrace {
namespace {

using stats::Advice;
using stats::StoppingRule;

// With a launch for every turn, rounds are too dear to let the budget alone bound them.
constexpr int kMostAlternatingRounds = 16;
// A lone contender has no rival to outlast, but its median still needs an interval.
constexpr std::size_t kLeastLoneTurns = 10;

int rounds_to_confirm(const RaceState& state) {
  return state.one_turn_a_launch ? 1 : StoppingRule::kRoundsToConfirm;
}

stats::BaselineTest baseline_test_for(const std::vector<ContenderRun*>& contenders,
                                      const RaceState& state) {
  const auto baseline = std::ranges::find_if(contenders, &ContenderRun::is_baseline);
  if (baseline == contenders.end()) return {0, {}};
  return {contenders.size(),
          {static_cast<std::size_t>(baseline - contenders.begin()), state.rules.gate.slower,
           state.cases * (state.contenders - 1), rounds_to_confirm(state)}};
}

class RoundLoop {
 public:
  RoundLoop(const std::vector<ContenderRun*>& contenders, RaceState& state,
            const RoundLimits& limits)
      : contenders_(contenders),
        state_(state),
        limits_(limits),
        rule_(contenders.size(), state.contenders, state.rules.tie, rounds_to_confirm(state)),
        gate_(baseline_test_for(contenders, state)),
        order_(limits.seed) {}

  void run() {
    for (const ContenderRun* contender : contenders_) round_time_ += contender->step_time();
    if (!can_afford_round()) count_warm_up_as_round();
    while (!is_over()) {
      if (should_relaunch()) relaunch();
      play_round();
    }
  }

  void withdraw_failed() {
    for (std::size_t index = 0; index < contenders_.size(); ++index) {
      if (!contenders_[index]->has_failed()) continue;
      gate_.withdraw(index);
      if (rule_.withdraw(index)) advice_ = rule_.advice();
    }
  }

  [[nodiscard]] Ranking ranking() const {
    if (rule_.survivors().empty() || rounds_ == 0) return {};
    const std::size_t leader = rule_.leader();
    Ranking ranking{.fastest = {contenders_[leader]}, .settled = stats::is_final(advice_)};
    for (const std::size_t index : rule_.survivors()) {
      if (index != leader) ranking.fastest.push_back(contenders_[index]);
    }
    for (std::size_t index = 0; index < contenders_.size(); ++index) {
      if (const auto gap = rule_.gap(index, leader)) ranking.gaps[contenders_[index]] = *gap;
      if (const auto gap = gate_.gap(index)) {
        ranking.from_baseline[contenders_[index]] = {*gap, gate_.is_slower(index)};
      }
    }
    return ranking;
  }

 private:
  using Round = std::vector<std::pair<std::size_t, TurnCalls>>;

  [[nodiscard]] bool is_gate_open() const { return !gate_.needed().empty(); }

  // The contenders still in the race, and those that lost it but are still needed to decide the
  // gate.
  [[nodiscard]] std::vector<std::size_t> racing() const {
    std::set<std::size_t> racing(rule_.survivors().begin(), rule_.survivors().end());
    for (const std::size_t index : gate_.needed()) racing.insert(index);
    return {racing.begin(), racing.end()};
  }

  [[nodiscard]] Seconds spending_limit() const {
    return limits_.spending_limit + (is_gate_open() ? limits_.overtime : Seconds(0));
  }

  [[nodiscard]] Seconds budget_left() const { return spending_limit() - state_.spent(); }

  [[nodiscard]] bool can_afford_round() const { return budget_left() > round_time_ / 2; }

  [[nodiscard]] int rounds_left() const {
    const int most = state_.rules.max_rounds;
    return (state_.one_turn_a_launch ? std::min(most, kMostAlternatingRounds) : most) - rounds_;
  }

  [[nodiscard]] bool is_over() const {
    if (rule_.survivors().empty()) return true;
    if (rounds_ == 0) return false;
    if (rounds_left() <= 0 || !can_afford_round()) return true;
    if (is_gate_open()) return false;
    if (advice_ != Advice::winner) return advice_ == Advice::tie;
    const ContenderRun& winner = *contenders_[rule_.leader()];
    const auto is_rival = [&](const ContenderRun* contender) {
      return contender != &winner && !contender->has_failed();
    };
    if (std::ranges::any_of(contenders_, is_rival)) return true;
    return winner.is_droppable() && winner.timings().turns() >= kLeastLoneTurns &&
           winner.timings().is_precise(state_.rules.tie);
  }

  [[nodiscard]] bool should_relaunch() const {
    constexpr int kRounds = StoppingRule::kRoundsToConfirm;
    constexpr int kRoundsForWarmUp = 3;
    const auto is_advised = [&](Advice advice) {
      return advice_ == advice || gate_.advice() == advice;
    };
    if (!is_advised(Advice::relaunch) && !is_advised(Advice::confirm)) return false;
    if (state_.one_turn_a_launch || launch_ >= state_.rules.max_launches) return false;
    const bool can_pay_off =
        rounds_left() >= kRounds && budget_left() >= (kRounds + kRoundsForWarmUp) * round_time_;
    if (launch_rounds_ < kRounds || !can_pay_off) return false;
    if (is_advised(Advice::confirm)) return true;
    // Launches of equal weight narrow the interval most. Those beyond a confirmation are optional,
    // so they end once they have taken as long as the budget.
    return launch_rounds_ * launch_ >= rounds_ &&
           (launch_ < StoppingRule::kLaunchesToConfirm || launch_time_ < spending_limit());
  }

  void relaunch() {
    const Stopwatch stopwatch(state_.clock);
    ++launch_;
    launch_rounds_ = 0;
    for (const std::size_t index : racing()) contenders_[index]->stop();
    for (const std::size_t index : racing()) contenders_[index]->make_ready();
    launch_time_ += stopwatch.elapsed().value_or(Seconds(0));
  }

  void play_round() {
    // Beforehand, so that no launch comes between the turns of a round.
    if (!state_.one_turn_a_launch) {
      for (const std::size_t index : racing()) contenders_[index]->make_ready();
    }
    const Stopwatch stopwatch(state_.clock);
    const Seconds spent_before = state_.spent();
    Round round;
    for (const std::size_t index : order_.next(racing())) {
      if (auto turn = contenders_[index]->take_turn()) round.emplace_back(index, std::move(*turn));
      if (state_.one_turn_a_launch) contenders_[index]->stop();
    }
    if (stopwatch.elapsed()) {
      round_time_ = state_.spent() - spent_before;
      count(round);
    } else {
      discard(round);
    }
    withdraw_failed();
  }

  // The warm-up has used the whole budget, so its last calls are all the evidence there will be.
  void count_warm_up_as_round() {
    Round round;
    for (const std::size_t index : rule_.survivors()) {
      round.emplace_back(index, contenders_[index]->last_call());
    }
    count(round);
  }

  void count(const Round& round) {
    if (round.empty()) return;
    std::vector<stats::Turn> turns;
    double log_total = 0;
    const bool may_drop = rounds_ + 1 >= state_.rules.min_rounds;
    for (const auto& [index, turn] : round) {
      turns.push_back(
          {index, turn_time(turn.timed()), may_drop && contenders_[index]->is_droppable()});
      log_total += std::log(turns.back().time);
    }
    ++state_.rounds;
    const auto peers = static_cast<double>(round.size() - 1);
    for (std::size_t place = 0; place < round.size(); ++place) {
      std::optional<double> peer_time;
      if (peers > 0) peer_time = std::exp((log_total - std::log(turns[place].time)) / peers);
      contenders_[round[place].first]->record(round[place].second, peer_time);
    }

    ++rounds_;
    ++launch_rounds_;
    const int launch = state_.one_turn_a_launch ? rounds_ : launch_;
    rule_.add_round(launch, turns);
    gate_.add_round(launch, turns);
    advice_ = rule_.advice();
    state_.listener.round_ended(
        {state_.rounds, racing().size(), contenders_[rule_.leader()]->name(), budget_left()});
  }

  // After Ctrl-Z within a round, its turns did not see the same machine, so none of them counts.
  void discard(Round& round) {
    for (auto& [index, turn] : round) {
      turn.discarded = turn.calls.size();
      contenders_[index]->record(turn, std::nullopt);
    }
  }

  const std::vector<ContenderRun*>& contenders_;
  RaceState& state_;
  RoundLimits limits_;
  StoppingRule rule_;
  stats::BaselineTest gate_;
  TurnOrder order_;
  Advice advice_ = Advice::keep_racing;
  int rounds_ = 0;
  int launch_ = 1;
  int launch_rounds_ = 0;
  Seconds round_time_{};
  Seconds launch_time_{};
};

}  // namespace

Ranking run_rounds(const std::vector<ContenderRun*>& contenders, RaceState& state,
                   const RoundLimits& limits) {
  RoundLoop loop(contenders, state, limits);
  bool interrupted = false;
  try {
    loop.run();
  } catch (const Interrupted&) {
    interrupted = true;
    loop.withdraw_failed();
  }
  Ranking ranking = loop.ranking();
  ranking.interrupted = interrupted;
  return ranking;
}

}  // namespace mlrace
