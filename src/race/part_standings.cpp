#include "race/part_standings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "race/ranking.hpp"
#include "race/timings.hpp"

namespace mlrace {

PartStandings::PartStandings(const std::vector<StepPart>& parts, Strings contenders, double tie,
                             const EarlierRace* earlier)
    : contenders_(std::move(contenders)), tie_(tie) {
  const std::size_t count = contenders_.size();
  for (const StepPart& part : parts)
    contests_.push_back({part, {}, std::vector<bool>(count), {count, count, tie}});
  if (earlier == nullptr) return;

  std::map<int, std::map<std::string, StoredTurn>> rounds;
  for (const std::string& name : contenders_) {
    for (const auto& [number, turn] : earlier->turns_of(name)) rounds[number][name] = turn;
  }
  int launches = 0;
  for (const auto& [number, stored] : rounds) {
    std::vector<Turn> turns;
    int launch = 0;
    for (const auto& [name, turn] : stored) {
      turns.push_back({name, turn.timed});
      launch = std::max(launch, turn.launch);
    }
    add_round(launch, turns);
    launches = std::max(launches, launch);
  }
  earlier_launches_ = launches;
}

std::size_t PartStandings::place_of(const std::string& contender) const {
  return static_cast<std::size_t>(std::ranges::find(contenders_, contender) - contenders_.begin());
}

void PartStandings::add_round(int launch, std::span<const Turn> turns) {
  for (Contest& contest : contests_) {
    Round& round = contest.rounds.emplace_back(Round{earlier_launches_ + launch});
    for (const auto& [contender, timed] : turns) {
      std::vector<Call> own;
      for (const Call& call : timed) {
        if (const auto part = contest.part.of(call)) own.push_back(*part);
      }
      if (own.empty()) continue;
      round.turns.push_back({place_of(contender), turn_time(own)});
      contest.has_entered[place_of(contender)] = true;
    }
    contest.rule.add_round(round.launch, round.turns);
  }
}

bool PartStandings::needs(const std::string& contender) const {
  return std::ranges::any_of(contests_, [&](const Contest& contest) {
    std::vector<std::size_t> open = contest.rule.survivors();
    std::erase_if(open, [&](std::size_t place) { return !contest.has_entered[place]; });
    return open.size() > 1 && contains(open, place_of(contender));
  });
}

// From the rounds anew, so that nobody is out for having lost to one who has since failed.
PartVerdict PartStandings::verdict_of(const Contest& contest, const Strings& ranked) const {
  stats::StoppingRule rule(contenders_.size(), ranked.size(), tie_);
  for (const std::string& name : contenders_) {
    if (!contains(ranked, name)) rule.withdraw(place_of(name));
  }
  for (const auto& [launch, turns] : contest.rounds) rule.add_round(launch, turns);

  const std::size_t leader = rule.leader();
  PartVerdict verdict{
      std::string(contest.part.name), VerdictKind::unresolved, {contenders_[leader]}};
  for (const std::size_t place : rule.survivors()) {
    if (place != leader) verdict.fastest.push_back(contenders_[place]);
  }
  if (stats::is_final(rule.advice()))
    verdict.kind = verdict.fastest.size() == 1 ? VerdictKind::winner : VerdictKind::tie;
  for (const std::string& name : ranked) {
    if (const auto gap = rule.gap(place_of(name), leader)) verdict.ratios[name] = ratio_of(*gap);
  }
  return verdict;
}

std::vector<PartVerdict> PartStandings::verdicts(const std::vector<Result>& results) const {
  Strings ranked;
  for (const Result& result : results) {
    if (result.status == Status::ok) ranked.push_back(result.name);
  }
  std::vector<PartVerdict> verdicts;
  for (const Contest& contest : contests_) {
    const auto is_timed = [&](const std::string& name) {
      return contest.has_entered[place_of(name)];
    };
    if (ranked.size() > 1 && std::ranges::all_of(ranked, is_timed))
      verdicts.push_back(verdict_of(contest, ranked));
  }
  return verdicts;
}

}  // namespace mlrace
