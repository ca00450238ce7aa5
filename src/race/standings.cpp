#include "race/standings.hpp"

#include <algorithm>
#include <map>

namespace mlrace {
namespace {

int rounds_to_confirm(const RoundState& state) {
  return state.one_turn_a_launch ? 1 : stats::StoppingRule::kRoundsToConfirm;
}

stats::BaselineTest baseline_test_for(const std::vector<Entrant*>& contenders,
                                      const RoundState& state) {
  const auto baseline = std::ranges::find(contenders, state.rules.gate.baseline, &Entrant::name);
  if (baseline == contenders.end()) return {0, {}};
  return {contenders.size(),
          {static_cast<std::size_t>(baseline - contenders.begin()), state.rules.gate.slower,
           state.cases * (state.contenders - 1), rounds_to_confirm(state)}};
}

}  // namespace

Standings::Standings(const std::vector<Entrant*>& contenders, const RoundState& state)
    : contenders_(contenders),
      rule_(contenders.size(), state.contenders, state.rules.tie, rounds_to_confirm(state)),
      gate_(baseline_test_for(contenders, state)) {
  replay();
}

// The intervals hold however long a race goes on, so a pause does not spoil them.
void Standings::replay() {
  struct StoredRound {
    int launch = 0;
    std::vector<stats::Turn> turns;
  };
  std::map<int, StoredRound> rounds;
  int launches = 0;
  for (std::size_t index = 0; index < contenders_.size(); ++index) {
    const Entrant& contender = *contenders_[index];
    for (const auto& [number, turn] : contender.earlier_turns()) {
      StoredRound& round = rounds[number];
      round.launch = std::max(round.launch, turn.launch);
      round.turns.push_back({index, turn.time, contender.has_lost_earlier()});
      launches = std::max(launches, turn.launch);
    }
  }
  for (const auto& [number, round] : rounds) add_round(round.launch, round.turns);
  earlier_launches_ = launches;
}

void Standings::add_round(int launch, std::span<const stats::Turn> turns) {
  has_rounds_ = true;
  rule_.add_round(earlier_launches_ + launch, turns);
  gate_.add_round(earlier_launches_ + launch, turns);
  advice_ = rule_.advice();
}

void Standings::withdraw_failed() {
  for (std::size_t index = 0; index < contenders_.size(); ++index) {
    if (!contenders_[index]->has_failed()) continue;
    gate_.withdraw(index);
    if (rule_.withdraw(index)) advice_ = rule_.advice();
  }
}

void Standings::drop_if_beaten(std::size_t contender) {
  rule_.drop_if_beaten(contender);
  advice_ = rule_.advice();
}

Standings::Cost Standings::cost_to_settle() const {
  Cost cost;
  const std::size_t leader = rule_.leader();
  for (const std::size_t rival : rule_.survivors()) {
    if (rival == leader) continue;
    const stats::Forecast forecast = rule_.forecast(leader, rival);
    cost.timing += contenders_[rival]->time_for(forecast);
    cost.rounds = std::max(cost.rounds, forecast.rounds);
    cost.launches = std::max(cost.launches, forecast.launches);
  }
  cost.timing += contenders_[leader]->time_for({cost.rounds, cost.launches});
  return cost;
}

Ranking Standings::ranking() const {
  if (rule_.survivors().empty() || !has_rounds_) return {};
  const std::size_t leader = rule_.leader();
  Ranking ranking{.fastest = {contenders_[leader]->name()}, .settled = stats::is_final(advice_)};
  for (const std::size_t index : rule_.survivors()) {
    if (index != leader) ranking.fastest.push_back(contenders_[index]->name());
    ranking.most_behind = std::max(ranking.most_behind, rule_.most_behind(leader, index));
  }
  if (!ranking.settled) ranking.needs = cost_to_settle().timing;
  for (std::size_t index = 0; index < contenders_.size(); ++index) {
    if (const auto gap = rule_.gap(index, leader)) ranking.gaps[contenders_[index]->name()] = *gap;
    if (const auto gap = gate_.gap(index)) {
      ranking.from_baseline[contenders_[index]->name()] = {*gap, gate_.is_slower(index)};
    }
  }
  return ranking;
}

}  // namespace mlrace
