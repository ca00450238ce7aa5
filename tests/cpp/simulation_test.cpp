// The promises of docs/method.md, shown on seeded simulations of the real race loop.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include "fixtures/helpers.hpp"
#include "fixtures/noise.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

constexpr int kRaces = 1000;

Rules ample_rules() {
  return {.budget = std::chrono::hours(1), .max_rounds = 200, .max_launches = 8};
}

// Counts how often something held.
class Share {
 public:
  void add(bool holds) {
    held_ += holds ? 1 : 0;
    ++all_;
  }
  [[nodiscard]] double value() const { return held_ / all_; }

 private:
  double held_ = 0;
  double all_ = 0;
};

struct Tally {
  Share any_winner;
  Share right_winner;
  Share right_on_one_launch;
  Share covered;
  Share choice_holds;
  std::vector<double> rounds;

  void add(const CaseResult& outcome, const std::vector<double>& slowness) {
    const Choice choice = outcome.verdict.choice.value_or(Choice{});
    const auto leader = static_cast<std::size_t>(choice.name.at(0) - 'a');
    const double cost = slowness[leader] / std::ranges::min(slowness) - 1;
    const bool has_winner = outcome.verdict.kind == VerdictKind::winner;
    any_winner.add(has_winner);
    right_winner.add(has_winner && cost == 0);
    right_on_one_launch.add(has_winner && cost == 0 && outcome.results[leader].launches == 1);
    if (choice.at_most) choice_holds.add(cost <= *choice.at_most);
    rounds.push_back(outcome.rounds);
    for (std::size_t index = 0; index < slowness.size(); ++index) {
      const Estimate& ratio = outcome.results[index].ratio;
      const double truth = slowness[index] / slowness[leader];
      if (index != leader) covered.add(ratio.low && ratio.low <= truth && truth <= ratio.high);
    }
  }

  void print() const {
    std::cout << fmt::format(
        "winner {:.1f}%, right {:.1f}%, on one launch {:.1f}%, covered {:.1f}%, choice holds "
        "{:.1f}%, median rounds {}\n",
        100 * any_winner.value(), 100 * right_winner.value(), 100 * right_on_one_launch.value(),
        100 * covered.value(), 100 * choice_holds.value(), stats::median(rounds));
  }
};

template <typename Race>
Tally tally_of(std::vector<double> slowness, Race race) {
  Tally tally;
  for (std::uint64_t seed = 0; seed < kRaces; ++seed) {
    std::ranges::rotate(slowness, slowness.begin() + 1);  // No place of entry is favoured.
    tally.add(race(slowness, seed), slowness);
  }
  tally.print();
  return tally;
}

Tally simulate_many(Noise kind, const std::vector<double>& slowness,
                    const Rules& rules = ample_rules()) {
  return tally_of(slowness, [&](const std::vector<double>& entered, std::uint64_t seed) {
    return race_under(kind, entered, seed, {.rules = rules});
  });
}

// Races for two seconds, and then goes on for as long as `budget_of` says, up to `resumes` times.
template <typename Budget>
CaseResult race_in_parts(Noise kind, const std::vector<double>& slowness, std::uint64_t seed,
                         int resumes, Budget budget_of) {
  CaseSamples samples;
  CaseResult outcome =
      race_under(kind, slowness, seed, {.rules = {.budget = Seconds(2)}}, {.samples = &samples});
  for (; resumes > 0 && outcome.can_go_on(); --resumes) {
    const EarlierRace earlier{outcome, samples};
    seed += kRaces;
    outcome = race_under(kind, slowness, seed,
                         {.rules = {.budget = budget_of(outcome)}, .earlier = &earlier},
                         {.samples = &samples});
  }
  return outcome;
}

class Simulation : public testing::TestWithParam<Noise> {};

TEST_P(Simulation, TwoIdenticalContendersRarelyGetAWinner) {
  const Tally tally = simulate_many(GetParam(), {1, 1});
  EXPECT_LE(tally.any_winner.value(), 0.01);
  EXPECT_GE(tally.covered.value(), 0.93);
}

TEST_P(Simulation, EightIdenticalContendersRarelyGetAWinner) {
  const Tally tally = simulate_many(GetParam(), std::vector<double>(8, 1));
  EXPECT_LE(tally.any_winner.value(), 0.01);
  EXPECT_GE(tally.covered.value(), 0.93);
}

TEST_P(Simulation, SixPercentGapIsFound) {
  // The targets are what a rule of signs alone reaches, if it may name 2% false winners.
  const std::map<Noise, double> least_power{
      {Noise::quiet, 0.998}, {Noise::hog, 0.954},    {Noise::hog_single_calls, 0.987},
      {Noise::drift, 1},     {Noise::bursts, 0.998}, {Noise::heavy_tails, 0.984}};
  const Tally tally = simulate_many(GetParam(), {1, 1.06});
  EXPECT_GE(tally.right_winner.value(), least_power.at(GetParam()));
  EXPECT_LE(tally.any_winner.value() - tally.right_winner.value(), 0.005);
  EXPECT_GE(tally.covered.value(), 0.93);
}

TEST_P(Simulation, QuarterGapIsSettledQuicklyOnOneLaunch) {
  const Tally tally = simulate_many(GetParam(), {1, 1.25});
  EXPECT_GE(tally.right_on_one_launch.value(), 0.99);
  EXPECT_LE(stats::median(tally.rounds), GetParam() == Noise::quiet ? 7 : 25);
  EXPECT_GE(tally.covered.value(), 0.93);
}

TEST_P(Simulation, DoubleTimeIsSettledInAFewRounds) {
  const Tally tally = simulate_many(GetParam(), {1, 2});
  EXPECT_GE(tally.right_on_one_launch.value(), 0.99);
  EXPECT_LE(stats::median(tally.rounds), GetParam() == Noise::quiet ? 5 : 10);
  EXPECT_GE(tally.covered.value(), 0.93);
}

// Short races between close rivals, where the choice is most often not the best.
TEST_P(Simulation, ChoiceCostsNoMoreThanItSays) {
  const std::vector<double> slowness{1, 1.02, 1.04, 1.08};
  EXPECT_GE(simulate_many(GetParam(), slowness, {.budget = Seconds(4)}).choice_holds.value(), 0.99);
  EXPECT_GE(simulate_many(GetParam(), slowness, {}).choice_holds.value(), 0.99);
}

TEST_P(Simulation, ResumingAgainAndAgainKeepsTheErrorRate) {
  const Tally tally = tally_of({1, 1}, [](const std::vector<double>& slowness, std::uint64_t seed) {
    return race_in_parts(GetParam(), slowness, seed, 7,
                         [](const CaseResult& /*so_far*/) { return Seconds(3); });
  });
  EXPECT_LE(tally.any_winner.value(), 0.01);
}

TEST_P(Simulation, ThriceTheForecastMostlySettlesARace) {
  for (const double times : {1, 3}) {
    Share settled;
    for (std::uint64_t seed = 0; seed < kRaces; ++seed) {
      const double gap = 1 + 0.02 * static_cast<double>(seed % 8);
      bool was_resumed = false;
      const CaseResult outcome =
          race_in_parts(GetParam(), {1, gap}, seed, 1, [&](const CaseResult& so_far) {
            was_resumed = true;
            return times * Seconds(so_far.verdict.needs_s.value_or(0));
          });
      if (was_resumed) settled.add(!outcome.can_go_on());
    }
    std::cout << fmt::format("{} x the forecast settles {:.1f}%\n", times, 100 * settled.value());
    EXPECT_GE(settled.value(), times == 1 ? 0.3 : 0.6);
  }
}

Tally simulate_servers(Noise kind, const std::vector<double>& slowness) {
  return tally_of(slowness, [&](const std::vector<double>& entered, std::uint64_t seed) {
    return serve_under(kind, entered, seed, {.budget = std::chrono::minutes(10)});
  });
}

TEST_P(Simulation, IdenticalServersSeldomHaveAWinner) {
  const Tally tally = simulate_servers(GetParam(), {1, 1});
  EXPECT_LE(tally.any_winner.value(), 0.01);
  EXPECT_GE(tally.covered.value(), 0.93);
}

TEST_P(Simulation, ClearlyFasterServerWins) {
  const Tally tally = simulate_servers(GetParam(), {1, 1.25});
  EXPECT_GE(tally.right_winner.value(), 0.95);
  EXPECT_GE(tally.covered.value(), 0.93);
}

INSTANTIATE_TEST_SUITE_P(Under, Simulation, testing::ValuesIn(kNoises),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace mlrace
