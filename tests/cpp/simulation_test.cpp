// The promises of docs/method.md, shown on seeded simulations of the real race loop.

#include <algorithm>
#include <cmath>
#include <iostream>

#include "fixtures/helpers.hpp"
#include "fixtures/noise.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

constexpr int kRaces = 1000;

struct Shares {
  double any_winner = 0;
  double right_winner = 0;
  double right_on_one_launch = 0;
  double covered = 0;
  double median_rounds = 0;
};

Shares simulate_many(Noise kind, std::vector<double> slowness) {
  const Rules rules{.budget = std::chrono::hours(1), .max_rounds = 200, .max_launches = 8};
  int winners = 0;
  int right = 0;
  int right_at_once = 0;
  int intervals = 0;
  int covered = 0;
  std::vector<double> rounds;
  for (std::uint64_t seed = 0; seed < kRaces; ++seed) {
    std::ranges::rotate(slowness, slowness.begin() + 1);  // No place of entry is favoured.
    const CaseResult outcome = race_under(kind, slowness, seed, {.rules = rules});
    const auto leader = static_cast<std::size_t>(outcome.verdict.fastest.at(0)[0] - 'a');
    const bool has_winner = outcome.verdict.kind == VerdictKind::winner;
    const bool is_right = has_winner && slowness[leader] == std::ranges::min(slowness);
    winners += has_winner ? 1 : 0;
    right += is_right ? 1 : 0;
    right_at_once += is_right && outcome.results[leader].launches == 1 ? 1 : 0;
    rounds.push_back(outcome.rounds);
    for (std::size_t index = 0; index < slowness.size(); ++index) {
      if (index == leader) continue;
      const Estimate& ratio = outcome.results[index].ratio;
      const double truth = slowness[index] / slowness[leader];
      ++intervals;
      covered += ratio.low && ratio.low <= truth && truth <= ratio.high ? 1 : 0;
    }
  }
  const auto share = [](int count, int of = kRaces) { return static_cast<double>(count) / of; };
  const Shares shares{share(winners), share(right), share(right_at_once), share(covered, intervals),
                      stats::median(rounds)};
  std::cout << fmt::format(
      "winner {:.1f}%, right {:.1f}%, on one launch {:.1f}%, covered {:.1f}%, median rounds {}\n",
      100 * shares.any_winner, 100 * shares.right_winner, 100 * shares.right_on_one_launch,
      100 * shares.covered, shares.median_rounds);
  return shares;
}

class Simulation : public testing::TestWithParam<Noise> {};

TEST_P(Simulation, TwoIdenticalContendersRarelyGetAWinner) {
  const Shares shares = simulate_many(GetParam(), {1, 1});
  EXPECT_LE(shares.any_winner, 0.02);
  EXPECT_GE(shares.covered, 0.93);
}

TEST_P(Simulation, EightIdenticalContendersRarelyGetAWinner) {
  const Shares shares = simulate_many(GetParam(), std::vector<double>(8, 1));
  EXPECT_LE(shares.any_winner, 0.02);
  EXPECT_GE(shares.covered, 0.93);
}

TEST_P(Simulation, SixPercentGapIsFound) {
  const Shares shares = simulate_many(GetParam(), {1, 1.06});
  EXPECT_GE(shares.right_winner, 0.80);
  EXPECT_LE(shares.any_winner - shares.right_winner, 0.005);
  EXPECT_GE(shares.covered, 0.93);
}

TEST_P(Simulation, WideGapIsSettledQuicklyOnOneLaunch) {
  const Shares shares = simulate_many(GetParam(), {1, 1.25});
  EXPECT_GE(shares.right_on_one_launch, 0.99);
  EXPECT_LE(shares.median_rounds, GetParam() == Noise::quiet ? 15 : 25);
  EXPECT_GE(shares.covered, 0.93);
}

INSTANTIATE_TEST_SUITE_P(Under, Simulation, testing::ValuesIn(kNoises),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace mlrace
