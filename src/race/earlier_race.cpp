#include "race/earlier_race.hpp"

#include <algorithm>
#include <span>

namespace mlrace {
namespace {

std::span<const Sample> samples_of(const CaseSamples& samples, const std::string& contender) {
  const auto found = samples.find(contender);
  return found == samples.end() ? std::span<const Sample>() : found->second;
}

}  // namespace

bool EarlierRace::has_ranked(const std::string& contender) const {
  const auto found = std::ranges::find(outcome.results, contender, &Result::name);
  return found != outcome.results.end() && found->status == Status::ok;
}

bool EarlierRace::has_survived(const std::string& contender) const {
  return contains(outcome.verdict.fastest, contender);
}

int EarlierRace::rounds() const {
  int rounds = outcome.rounds;
  for (const auto& [contender, own] : samples) {
    for (const Sample& sample : own) rounds = std::max(rounds, sample.round.value_or(0));
  }
  return rounds;
}

int EarlierRace::launches_of(const std::string& contender) const {
  int launches = 0;
  for (const Sample& sample : samples_of(samples, contender))
    launches = std::max(launches, sample.launch);
  return launches;
}

std::map<int, StoredTurn> EarlierRace::turns_of(const std::string& contender) const {
  std::map<int, StoredTurn> turns;
  for (const Sample& sample : samples_of(samples, contender)) {
    if (sample.phase != Phase::timed || !sample.round) continue;
    StoredTurn& turn = turns[*sample.round];
    turn.launch = sample.launch;
    turn.timed.push_back(sample.call);
  }
  return turns;
}

}  // namespace mlrace
