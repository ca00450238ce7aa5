#include "race/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "race/standings.hpp"
#include "race/stopwatch.hpp"
#include "race/timings.hpp"
#include "race/turn_order.hpp"

namespace mlrace {
namespace {

using stats::Advice;
using stats::StoppingRule;

// With a launch for every turn, rounds are too dear to let the budget alone bound them.
constexpr int kMostAlternatingRounds = 16;
// Where settling a race is out of reach, a choice that risks no more than this will do.
constexpr double kTolerableRisk = 0.10;
constexpr int kRoundsBeforeGivingUp = 8;

class RoundLoop {
 public:
  RoundLoop(const std::vector<Entrant*>& contenders, RoundState& state, const RoundLimits& limits)
      : contenders_(contenders),
        state_(state),
        limits_(limits),
        standings_(contenders, state),
        rule_(standings_.rule()),
        order_(limits.seed) {}

  void run() {
    for (const std::size_t index : rule_.survivors())
      round_time_ += contenders_[index]->step_time();
    if (!can_afford_round() && !standings_.has_rounds()) count_warm_up_as_round();
    while (!is_over()) {
      if (should_relaunch()) relaunch();
      play_round();
      drop_those_past_their_plateau();
      standings_.withdraw_failed();
    }
  }

  [[nodiscard]] Standings& standings() { return standings_; }

 private:
  using Round = std::vector<std::pair<std::size_t, TurnCalls>>;

  [[nodiscard]] bool is_gate_open() const { return !standings_.gate().needed().empty(); }

  // Launches count here, since the user waits for them too.
  [[nodiscard]] bool is_out_of_reach() const {
    if (!limits_.settling_limit || rule_.survivors().size() < 2) return false;
    auto [time, rounds, launches] = standings_.cost_to_settle();
    for (const std::size_t index : rule_.survivors())
      time += launches * contenders_[index]->launch_cost();
    return state_.spent() + time > *limits_.settling_limit || rounds > rounds_left() ||
           launch_ + launches > state_.rules.max_launches;
  }

  // The survivors that can still change the answer, and their leader.
  [[nodiscard]] std::vector<std::size_t> contesting() const {
    std::vector<std::size_t> contesting = rule_.survivors();
    const bool is_early = rounds_ < std::max(kRoundsBeforeGivingUp, state_.rules.min_rounds);
    if (is_early || !is_out_of_reach()) return contesting;
    const std::size_t leader = rule_.leader();
    std::erase_if(contesting, [&](std::size_t rival) {
      return rival != leader && contenders_[rival]->is_droppable() &&
             rule_.most_behind(leader, rival) <= std::log1p(kTolerableRisk);
    });
    return contesting;
  }

  // Those who may yet be fastest in a part of the step. That earns them only a few more rounds.
  [[nodiscard]] std::vector<std::size_t> contesting_parts() const {
    std::vector<std::size_t> contesting;
    if (rounds_ >= kRoundsBeforeGivingUp || state_.one_turn_a_launch) return contesting;
    for (std::size_t index = 0; index < contenders_.size(); ++index) {
      const Entrant& contender = *contenders_[index];
      if (!contender.has_failed() && !contender.has_lost_earlier() &&
          state_.parts.needs(contender.name())) {
        contesting.push_back(index);
      }
    }
    return contesting;
  }

  // Those, and any that have lost but are still needed: for the gate, a part or their own figures.
  [[nodiscard]] std::vector<std::size_t> racing() const {
    std::set<std::size_t> racing;
    for (const std::size_t index : contesting()) racing.insert(index);
    for (const std::size_t index : standings_.gate().needed()) racing.insert(index);
    for (const std::size_t index : contesting_parts()) racing.insert(index);
    for (std::size_t index = 0; index < contenders_.size(); ++index) {
      if (contenders_[index]->runs_every_round() && !contenders_[index]->has_failed())
        racing.insert(index);
    }
    return {racing.begin(), racing.end()};
  }

  void make_ready(const std::vector<std::size_t>& indices) {
    for (const std::size_t index : indices) contenders_[index]->expect_launch();
    for (const std::size_t index : indices) contenders_[index]->make_ready();
  }

  [[nodiscard]] Seconds spending_limit() const {
    return std::max(limits_.spending_limit, limits_.least_rounds * round_time_) +
           (is_gate_open() ? limits_.overtime : Seconds(0));
  }

  [[nodiscard]] Seconds budget_left() const { return spending_limit() - state_.spent(); }

  [[nodiscard]] bool can_afford_round() const {
    return rounds_ < state_.rules.sure_rounds || budget_left() > round_time_ / 2;
  }

  [[nodiscard]] int rounds_left() const {
    const int most = state_.rules.max_rounds;
    return (state_.one_turn_a_launch ? std::min(most, kMostAlternatingRounds) : most) - rounds_;
  }

  [[nodiscard]] bool is_over() const {
    if (rule_.survivors().empty()) return true;
    if (!standings_.has_rounds()) return false;
    if (rounds_left() <= 0 || !can_afford_round()) return true;
    if (is_gate_open() || contesting_parts().size() > 1) return false;
    if (has_anyone_too_few_turns()) return false;
    return stats::is_final(standings_.advice()) || contesting().size() < 2;
  }

  [[nodiscard]] bool has_anyone_too_few_turns() const {
    const bool has_rivals = std::ranges::count(contenders_, false, &Entrant::has_failed) > 1;
    return std::ranges::any_of(contenders_, [&](const Entrant* contender) {
      return !contender->has_failed() && contender->needs_turns(has_rivals);
    });
  }

  [[nodiscard]] bool should_relaunch() const {
    constexpr int kRounds = StoppingRule::kRoundsToConfirm;
    constexpr int kRoundsForWarmUp = 3;
    const auto is_advised = [&](Advice advice) {
      return standings_.gate().advice() == advice ||
             (standings_.advice() == advice && !is_out_of_reach());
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
    const std::vector<std::size_t> entrants = racing();
    ++launch_;
    launch_rounds_ = 0;
    for (const std::size_t index : entrants) contenders_[index]->stop();
    make_ready(entrants);
    launch_time_ += stopwatch.elapsed().value_or(Seconds(0));
  }

  void play_round() {
    const std::vector<std::size_t> entrants = racing();
    // Beforehand, so that no launch comes between the turns of a round.
    if (!state_.one_turn_a_launch) make_ready(entrants);
    const Stopwatch stopwatch(state_.clock);
    const Seconds spent_before = state_.spent();
    Round round;
    for (const std::size_t index : order_.next(entrants)) {
      if (auto turn = contenders_[index]->take_turn()) round.emplace_back(index, std::move(*turn));
      if (state_.one_turn_a_launch) contenders_[index]->stop();
    }
    if (stopwatch.elapsed()) {
      round_time_ = state_.spent() - spent_before;
      count(round);
      read_yardstick(round);
    } else {
      discard(round);
    }
  }

  // One who is shown to be slower makes the calls that rule out a plateau by itself, so that the
  // others need not wait out those rounds.
  void drop_those_past_their_plateau() {
    if (rounds_ < state_.rules.min_rounds) return;
    for (const std::size_t index : rule_.beaten_but_kept()) {
      Entrant& contender = *contenders_[index];
      const double before = turn_time(contender.last_call().timed());
      const stats::Gap gap = rule_.gap(index, rule_.leader()).value_or(stats::Gap{});
      contender.outlast_plateau(spending_limit());
      const double gain = std::log(before / turn_time(contender.last_call().timed()));
      if (contender.is_droppable() && gain < gap.value / 2) standings_.drop_if_beaten(index);
    }
  }

  // Seldom, so that it adds little to a race of short steps.
  void read_yardstick(const Round& round) {
    constexpr int kRoundsAlwaysRead = 4;
    constexpr Seconds kTimeBetween{0.2};
    if (!state_.yardstick) return;
    if (rounds_ > kRoundsAlwaysRead && state_.spent() < yardstick_read_ + kTimeBetween) return;
    yardstick_read_ = state_.spent();
    const Seconds time = state_.yardstick();
    for (const auto& [index, turn] : round) contenders_[index]->record_yardstick(time);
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
    std::vector<PartStandings::Turn> calls;
    double log_total = 0;
    const bool may_drop = rounds_ + 1 >= state_.rules.min_rounds;
    for (const auto& [index, turn] : round) {
      turns.push_back(
          {index, turn_time(turn.timed()), may_drop && contenders_[index]->is_droppable()});
      calls.push_back({contenders_[index]->name(), turn.timed()});
      log_total += std::log(turns.back().time);
    }
    ++state_.rounds;
    const int launch = state_.one_turn_a_launch ? rounds_ + 1 : launch_;
    state_.launch = standings_.earlier_launches() + launch;
    const auto peers = static_cast<double>(round.size() - 1);
    for (std::size_t place = 0; place < round.size(); ++place) {
      std::optional<double> peer_time;
      if (peers > 0) peer_time = std::exp((log_total - std::log(turns[place].time)) / peers);
      contenders_[round[place].first]->record(round[place].second, peer_time);
    }

    ++rounds_;
    ++launch_rounds_;
    standings_.add_round(launch, turns);
    state_.parts.add_round(launch, calls);
    state_.listener.round_ended({state_.rounds, rule_.survivors().size(),
                                 contenders_[rule_.leader()]->name(), budget_left()});
  }

  // After Ctrl-Z within a round, its turns did not see the same machine, so none of them counts.
  void discard(Round& round) {
    for (auto& [index, turn] : round) {
      turn.discarded = turn.calls.size();
      contenders_[index]->record(turn, std::nullopt);
    }
  }

  const std::vector<Entrant*>& contenders_;
  RoundState& state_;
  RoundLimits limits_;
  Standings standings_;
  const StoppingRule& rule_;
  TurnOrder order_;
  int rounds_ = 0;
  int launch_ = 1;
  int launch_rounds_ = 0;
  Seconds round_time_{};
  Seconds launch_time_{};
  Seconds yardstick_read_{};
};

}  // namespace

Ranking run_rounds(const std::vector<Entrant*>& contenders, RoundState& state,
                   const RoundLimits& limits) {
  RoundLoop loop(contenders, state, limits);
  bool interrupted = false;
  try {
    loop.run();
  } catch (const Interrupted&) {
    interrupted = true;
    loop.standings().withdraw_failed();
  }
  Ranking ranking = loop.standings().ranking();
  ranking.interrupted = interrupted;
  return ranking;
}

}  // namespace mlrace
