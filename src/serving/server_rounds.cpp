#include "serving/server_rounds.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "race/rounds.hpp"
#include "race/stopwatch.hpp"
#include "race/verdict.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// Gives all the servers of a round the same load.
class LoadPlanner {
 public:
  LoadPlanner(const ServerRounds& race, const std::vector<RacedServer*>& servers,
              const RoundState& state)
      : race_(race), servers_(servers), state_(state) {}

  const Load& current() {
    constexpr std::uint64_t kSeedsARound = 1U << 16U;
    // A round that Ctrl-Z has spoilt is played again, and must not repeat its prompts.
    const int round = state_.rounds + state_.clock.suspensions() + 1;
    if (std::exchange(round_, round) == round) return load_;
    const int clients = race_.spec.load.concurrency.value_or(1);
    return load_ = {requests_for(clients), race_.spec.load.rate, static_cast<std::size_t>(clients),
                    race_.seed + kSeedsARound * static_cast<std::uint64_t>(round)};
  }

 private:
  [[nodiscard]] std::size_t requests_for(int clients) const {
    constexpr double kLeastRequests = 8;
    constexpr double kLeastForEachClient = 3;
    const double rate = race_.spec.load.rate ? *race_.spec.load.rate : rate_of_slowest();
    return static_cast<std::size_t>(
        std::clamp(std::round(rate * race_.rules.window.count()),
                   std::max(kLeastRequests, kLeastForEachClient * clients),
                   static_cast<double>(kMostRequestsAWindow)));
  }

  [[nodiscard]] double rate_of_slowest() const {
    double rate = HUGE_VAL;
    for (const RacedServer* server : servers_) {
      if (server->has_failed()) continue;
      const auto& windows = server->windows();
      rate = std::min(rate, windows.empty() ? 1 / server->idle_latency().count()
                                            : static_cast<double>(windows.back().sent) /
                                                  windows.back().seconds);
    }
    return rate;
  }

  const ServerRounds& race_;
  const std::vector<RacedServer*>& servers_;
  const RoundState& state_;
  int round_ = 0;
  Load load_;
};

// To the rounds, a window is one call that takes its comparable time.
class ServerEntrant final : public Entrant {
 public:
  ServerEntrant(RacedServer& server, LoadPlanner& loads, RoundState& state, bool seeks_max_rate)
      : server_(server), loads_(loads), state_(state), seeks_max_rate_(seeks_max_rate) {}

  [[nodiscard]] const std::string& name() const override { return server_.name(); }
  [[nodiscard]] bool has_failed() const override { return server_.has_failed(); }

  [[nodiscard]] std::map<int, EarlierTurn> earlier_turns() const override {
    std::map<int, EarlierTurn> turns;
    for (const ServedWindow& window : server_.windows()) {
      if (window.is_counted) turns[window.round] = {window.launch, time_of(window).count()};
    }
    return turns;
  }

  bool make_ready() override {
    server_.make_ready();
    return !has_failed();
  }

  void stop() override { server_.stop(); }

  std::optional<TurnCalls> take_turn() override {
    if (!make_ready()) return std::nullopt;
    const Stopwatch stopwatch(state_.clock);
    const auto window = server_.take_turn(loads_.current());
    if (!window) return std::nullopt;
    state_.call_time += turn_time_ = stopwatch.elapsed().value_or(Seconds(0));
    latest_ = {std::chrono::round<std::chrono::nanoseconds>(time_of(*window))};
    return last_call();
  }

  [[nodiscard]] TurnCalls last_call() const override { return {{latest_}}; }

  void record(const TurnCalls& turn, std::optional<double> /*peers*/) override {
    if (!turn.timed().empty()) server_.record(state_.rounds, state_.launch);
  }

  [[nodiscard]] Seconds step_time() const override { return turn_time_; }

  [[nodiscard]] Seconds launch_cost() const override {
    return Milliseconds(server_.result().cold.load_ms.value_or(0));
  }

  [[nodiscard]] Seconds time_for(const stats::Forecast& forecast) const override {
    return forecast.rounds * turn_time_;
  }

  // Its percentiles are compared with the others', so they must come from the same rounds.
  [[nodiscard]] bool runs_every_round() const override { return true; }

  [[nodiscard]] bool needs_turns(bool /*has_rivals*/) const override {
    constexpr int kRoundsForAnInterval = 3;
    constexpr std::size_t kRequestsForP95 = 101;
    std::size_t completed = 0;
    for (const ServedWindow& window : server_.windows())
      completed += window.is_counted ? window.completed : 0;
    return state_.rounds < kRoundsForAnInterval || completed < kRequestsForP95;
  }

 private:
  // Less is better, so a rate counts as the time between its arrivals.
  [[nodiscard]] Seconds time_of(const ServedWindow& window) const {
    if (seeks_max_rate_) return Seconds(1 / window.rate.value_or(1));
    return Milliseconds(window.comparable_ms);
  }

  RacedServer& server_;
  LoadPlanner& loads_;
  RoundState& state_;
  bool seeks_max_rate_;
  Call latest_;
  Seconds turn_time_{};
};

// Returns whether they fit in memory together. If not, all are left stopped.
bool start_all(const std::vector<RacedServer*>& servers, Bytes memory) {
  Bytes needed = 0;
  for (RacedServer* server : servers) {
    server->make_ready();
    needed += server->memory();
    if (needed <= memory) continue;
    for (RacedServer* started : servers) started->stop();
  }
  return needed <= memory;
}

RoundLimits limits_of(const ServerRounds& race, std::size_t servers) {
  constexpr Seconds kForEach{30};
  if (race.rules.budget) return {*race.rules.budget, race.seed};
  const Seconds usual = kForEach * static_cast<double>(servers);
  return {.spending_limit = usual,
          .seed = race.seed,
          .overtime = 2 * usual,
          .least_rounds = race.spec.load.seeks_max_rate ? 4.0 : 8.0};
}

}  // namespace

CaseResult run_server_rounds(const ServerRounds& race, const std::vector<RacedServer*>& servers,
                             const Clock& clock, Listener& listener) {
  PartStandings no_parts({}, {}, race.rules.tie, nullptr);
  RoundState state{race.rules, clock, listener, no_parts, servers.size(), race.cases};
  if (race.earlier != nullptr)
    state.rounds = std::max(race.earlier->rounds(), race.earlier->outcome.rounds);
  LoadPlanner loads(race, servers, state);
  std::deque<ServerEntrant> entered;
  std::vector<Entrant*> ready;
  Ranking ranking;
  try {
    state.one_turn_a_launch = !start_all(servers, race.memory);
    for (RacedServer* server : servers) {
      if (server->has_failed()) continue;
      ready.push_back(&entered.emplace_back(*server, loads, state, race.spec.load.seeks_max_rate));
    }
    ranking = ready.empty() ? Ranking() : run_rounds(ready, state, limits_of(race, ready.size()));
  } catch (const Interrupted&) {
    ranking.interrupted = true;
  }
  if (state.one_turn_a_launch) ranking.schedule = Schedule::alternating;

  CaseResult outcome{.spec = race.spec, .rounds = state.rounds};
  for (const RacedServer* server : servers) outcome.results.push_back(server->result());
  const Figure before = race.earlier == nullptr ? Figure() : race.earlier->outcome.timing_s;
  if (state.rounds > 0) outcome.timing_s = state.spent().count() + before.value_or(0);
  add_verdict(outcome, ranking);
  return outcome;
}

}  // namespace mlrace
