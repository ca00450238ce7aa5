#include "race/heat.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "race/stopwatch.hpp"
#include "race/turn_order.hpp"
#include "stats/watch.hpp"

namespace mlrace {
namespace {

using stats::Advice;
using stats::StoppingRule;

// With a launch for every turn, rounds are too dear to let the budget alone bound them.
constexpr int kMostAlternatingRounds = 16;
// A lone contender has no rival to outlast, but its median still needs an interval.
constexpr std::size_t kLeastLoneTurns = 10;

int rounds_to_confirm(const Track& track) {
  return track.one_turn_a_launch ? 1 : StoppingRule::kRoundsToConfirm;
}

stats::Watch watch_over(const std::vector<Lane*>& lanes, const Track& track) {
  const auto baseline = std::ranges::find_if(lanes, &Lane::is_baseline);
  if (baseline == lanes.end()) return {0, {}};
  return {lanes.size(),
          {static_cast<std::size_t>(baseline - lanes.begin()), track.rules.gate.slower,
           track.cases * (track.contenders - 1), rounds_to_confirm(track)}};
}

class Heat {
 public:
  Heat(const std::vector<Lane*>& lanes, Track& track, const HeatTerms& terms)
      : lanes_(lanes),
        track_(track),
        terms_(terms),
        rule_(lanes.size(), track.contenders, track.rules.tie, rounds_to_confirm(track)),
        watch_(watch_over(lanes, track)),
        order_(terms.seed) {}

  void run() {
    for (const Lane* lane : lanes_) round_time_ += lane->step_time();
    if (!can_afford_round()) borrow_round();
    while (!is_over()) {
      if (should_relaunch()) relaunch();
      play_round();
    }
  }

  void withdraw_failed() {
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      if (!lanes_[index]->has_failed()) continue;
      watch_.withdraw(index);
      if (rule_.withdraw(index)) advice_ = rule_.advice();
    }
  }

  [[nodiscard]] Standing standing() const {
    if (rule_.survivors().empty() || rounds_ == 0) return {};
    const std::size_t leader = rule_.leader();
    Standing standing{.fastest = {lanes_[leader]}, .settled = advice_ >= Advice::winner};
    for (const std::size_t index : rule_.survivors()) {
      if (index != leader) standing.fastest.push_back(lanes_[index]);
    }
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      if (const auto gap = rule_.gap(index, leader)) standing.gaps[lanes_[index]] = *gap;
      if (const auto gap = watch_.gap(index)) {
        standing.from_baseline[lanes_[index]] = {*gap, watch_.is_slower(index)};
      }
    }
    return standing;
  }

 private:
  using Round = std::vector<std::pair<std::size_t, LaneTurn>>;

  [[nodiscard]] bool is_gate_open() const { return !watch_.needed().empty(); }

  // One who has lost the race runs on while the gate needs it.
  [[nodiscard]] std::vector<std::size_t> racing() const {
    std::set<std::size_t> racing(rule_.survivors().begin(), rule_.survivors().end());
    for (const std::size_t index : watch_.needed()) racing.insert(index);
    return {racing.begin(), racing.end()};
  }

  [[nodiscard]] Seconds spending_limit() const {
    return terms_.spending_limit + (is_gate_open() ? terms_.overtime : Seconds(0));
  }

  [[nodiscard]] Seconds budget_left() const { return spending_limit() - track_.spent(); }

  [[nodiscard]] bool can_afford_round() const { return budget_left() > round_time_ / 2; }

  [[nodiscard]] int rounds_left() const {
    const int most = track_.rules.max_rounds;
    return (track_.one_turn_a_launch ? std::min(most, kMostAlternatingRounds) : most) - rounds_;
  }

  [[nodiscard]] bool is_over() const {
    if (rule_.survivors().empty()) return true;
    if (rounds_ == 0) return false;
    if (rounds_left() <= 0 || !can_afford_round()) return true;
    if (is_gate_open()) return false;
    if (advice_ != Advice::winner) return advice_ == Advice::tie;
    const Lane& winner = *lanes_[rule_.leader()];
    const auto is_rival = [&](const Lane* lane) { return lane != &winner && !lane->has_failed(); };
    if (std::ranges::any_of(lanes_, is_rival)) return true;
    return winner.is_droppable() && winner.tally().turns() >= kLeastLoneTurns &&
           winner.tally().is_precise(track_.rules.tie);
  }

  [[nodiscard]] bool should_relaunch() const {
    constexpr int kRounds = StoppingRule::kRoundsToConfirm;
    constexpr int kRoundsForWarmUp = 3;
    const Advice advice = std::max(advice_ < Advice::winner ? advice_ : Advice{}, watch_.advice());
    if (advice == Advice::keep_racing) return false;
    if (track_.one_turn_a_launch || launch_ >= track_.rules.max_launches) return false;
    const bool can_pay_off =
        rounds_left() >= kRounds && budget_left() >= (kRounds + kRoundsForWarmUp) * round_time_;
    if (launch_rounds_ < kRounds || !can_pay_off) return false;
    if (advice == Advice::confirm) return true;
    // Launches of equal weight narrow the interval most. Those beyond a confirmation are optional,
    // so they end once they have taken as long as the budget.
    return launch_rounds_ * launch_ >= rounds_ &&
           (launch_ < StoppingRule::kLaunchesToConfirm || launch_time_ < spending_limit());
  }

  void relaunch() {
    const Stopwatch stopwatch(track_.clock);
    ++launch_;
    launch_rounds_ = 0;
    for (const std::size_t index : racing()) lanes_[index]->stop();
    for (const std::size_t index : racing()) lanes_[index]->make_ready();
    launch_time_ += stopwatch.elapsed().value_or(Seconds(0));
  }

  void play_round() {
    // Beforehand, so that no launch comes between the turns of a round.
    if (!track_.one_turn_a_launch) {
      for (const std::size_t index : racing()) lanes_[index]->make_ready();
    }
    const Stopwatch stopwatch(track_.clock);
    const Seconds spent_before = track_.spent();
    Round round;
    for (const std::size_t index : order_.next(racing())) {
      if (auto turn = lanes_[index]->take_turn()) round.emplace_back(index, std::move(*turn));
      if (track_.one_turn_a_launch) lanes_[index]->stop();
    }
    if (stopwatch.elapsed()) {
      round_time_ = track_.spent() - spent_before;
      count(round);
    } else {
      discard(round);
    }
    withdraw_failed();
  }

  // The warm-up has used the whole budget, so its last calls are all the evidence there will be.
  void borrow_round() {
    Round round;
    for (const std::size_t index : rule_.survivors()) {
      round.emplace_back(index, lanes_[index]->last_call());
    }
    count(round);
  }

  void count(const Round& round) {
    if (round.empty()) return;
    std::vector<stats::Turn> turns;
    double log_total = 0;
    const bool may_drop = rounds_ + 1 >= track_.rules.min_rounds;
    for (const auto& [index, turn] : round) {
      turns.push_back({index, turn_time(turn.timed()), may_drop && lanes_[index]->is_droppable()});
      log_total += std::log(turns.back().time);
    }
    ++track_.rounds;
    const auto peers = static_cast<double>(round.size() - 1);
    for (std::size_t place = 0; place < round.size(); ++place) {
      std::optional<double> peer_time;
      if (peers > 0) peer_time = std::exp((log_total - std::log(turns[place].time)) / peers);
      lanes_[round[place].first]->record(round[place].second, peer_time);
    }

    ++rounds_;
    ++launch_rounds_;
    const int launch = track_.one_turn_a_launch ? rounds_ : launch_;
    rule_.add_round(launch, turns);
    watch_.add_round(launch, turns);
    advice_ = rule_.advice();
    track_.listener.round_ended(
        {track_.rounds, racing().size(), lanes_[rule_.leader()]->name(), budget_left()});
  }

  // A round with a suspension in it is no longer a pairing.
  void discard(Round& round) {
    for (auto& [index, turn] : round) {
      turn.discarded = turn.calls.size();
      lanes_[index]->record(turn, std::nullopt);
    }
  }

  const std::vector<Lane*>& lanes_;
  Track& track_;
  HeatTerms terms_;
  StoppingRule rule_;
  stats::Watch watch_;
  TurnOrder order_;
  Advice advice_ = Advice::keep_racing;
  int rounds_ = 0;
  int launch_ = 1;
  int launch_rounds_ = 0;
  Seconds round_time_{};
  Seconds launch_time_{};
};

}  // namespace

Standing run_heat(const std::vector<Lane*>& lanes, Track& track, const HeatTerms& terms) {
  Heat heat(lanes, track, terms);
  bool interrupted = false;
  try {
    heat.run();
  } catch (const Interrupted&) {
    interrupted = true;
    heat.withdraw_failed();
  }
  Standing standing = heat.standing();
  standing.interrupted = interrupted;
  return standing;
}

}  // namespace mlrace
