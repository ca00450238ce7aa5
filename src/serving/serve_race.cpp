#include "serving/serve_race.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>

#include "process/signals.hpp"
#include "race/checked_choice.hpp"
#include "race/ranking.hpp"
#include "race/turn_order.hpp"
#include "serving/server_run.hpp"
#include "serving/serving_caveats.hpp"
#include "stats/baseline_test.hpp"

namespace mlrace {
namespace {

using stats::Advice;

constexpr double kLeastRequests = 8;
constexpr int kRoundsForAnInterval = 3;
constexpr std::size_t kRequestsForP95 = 101;

stats::BaselineTest gate_of(const ServeRace& race) {
  const auto baseline = std::ranges::find_if(race.entries, [&](const ServerEntry& entry) {
    return entry.result.name == race.rules.gate.baseline;
  });
  if (baseline == race.entries.end()) return {0, {}};
  return {race.entries.size(),
          {static_cast<std::size_t>(baseline - race.entries.begin()), race.rules.gate.slower,
           race.cases * (race.entries.size() - 1)}};
}

// Every server races in every round, even once it has lost: its percentiles need the requests.
class ServeLoop {
 public:
  ServeLoop(ServeRace& race, Listener& listener, Progress& progress)
      : race_(race),
        listener_(listener),
        rule_(race.entries.size(), race.entries.size(), race.rules.tie),
        gate_(gate_of(race)),
        order_(race.seed) {
    for (const ServerEntry& entry : race.entries)
      servers_.emplace_back(entry, race, listener, progress);
    if (race.earlier != nullptr) replay(*race.earlier);
  }

  void run() {
    for (ServerRun& server : servers_) make_ready(server);
    while (!is_over()) {
      if (should_relaunch()) relaunch();
      play_round();
    }
  }

  [[nodiscard]] CaseResult outcome(bool is_complete) const {
    CaseResult outcome{
        .spec = race_.spec,
        .schedule = took_turns_in_memory_ ? Schedule::alternating : Schedule::interleaved,
        .rounds = rounds_,
        .complete = is_complete};
    for (std::size_t index = 0; index < servers_.size(); ++index) {
      Result result = servers_[index].result();
      if (result.status == Status::ok && result.steps == 0) continue;
      if (result.status == Status::ok) add_ratios(result, index);
      outcome.results.push_back(std::move(result));
    }
    const Figure before = race_.earlier == nullptr ? Figure() : race_.earlier->outcome.timing_s;
    if (rounds_ > 0) outcome.timing_s = spent_.count() + before.value_or(0);
    if (rounds_ > 0 && !racing().empty()) outcome.verdict = verdict(is_complete);
    choose_among_checked(outcome);
    outcome.verdict.caveats = serving_caveats(outcome);
    return outcome;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> racing() const {
    std::vector<std::size_t> places(servers_.size());
    std::iota(places.begin(), places.end(), 0);
    std::erase_if(places, [&](std::size_t place) { return servers_[place].has_failed(); });
    return places;
  }

  // Less is better, so a rate counts as the time between its arrivals.
  [[nodiscard]] double time_of(const ServedWindow& window) const {
    return race_.spec.seeks_max_rate ? 1 / window.rate.value_or(1) : window.comparable_ms;
  }

  void replay(const EarlierRace& earlier) {
    std::map<std::pair<int, int>, std::vector<stats::Turn>> rounds;
    for (std::size_t index = 0; index < servers_.size(); ++index) {
      for (const ServedWindow& window : servers_[index].tally().windows()) {
        if (window.is_counted)
          rounds[{window.round, window.launch}].push_back({index, time_of(window)});
      }
    }
    for (const auto& [place, turns] : rounds) {
      rule_.add_round(place.second, turns);
      gate_.add_round(place.second, turns);
      launch_ = place.second + 1;
    }
    rounds_ = earlier_rounds_ = std::max(earlier.rounds(), earlier.outcome.rounds);
  }

  // A server that does not fit beside the others ends them, and they start anew for their turns.
  void make_ready(ServerRun& server) {
    server.make_ready();
    const auto held = [&] {
      return std::transform_reduce(servers_.begin(), servers_.end(), Bytes{0}, std::plus(),
                                   std::mem_fn(&ServerRun::memory));
    };
    for (ServerRun& other : servers_) {
      if (&other == &server || other.memory() == 0 || held() <= race_.memory) continue;
      other.stop();
      took_turns_in_memory_ = true;
    }
    withdraw_failed();
  }

  void withdraw_failed() {
    for (std::size_t index = 0; index < servers_.size(); ++index) {
      if (!servers_[index].has_failed()) continue;
      rule_.withdraw(index);
      gate_.withdraw(index);
    }
  }

  [[nodiscard]] Seconds budget_left() const {
    constexpr Seconds kForEach{30};
    const double usual_rounds = race_.spec.seeks_max_rate ? 4 : 8;
    const double for_gate = gate_.needed().empty() ? 1 : 3;
    const Seconds usual =
        std::max(kForEach * static_cast<double>(racing().size()), usual_rounds * round_time_);
    return race_.rules.budget.value_or(for_gate * usual) - spent_;
  }

  [[nodiscard]] bool is_over() const {
    const std::vector<std::size_t> places = racing();
    if (places.empty()) return true;
    if (rounds_ == earlier_rounds_) return false;
    if (rounds_ - earlier_rounds_ >= race_.rules.max_rounds || budget_left() < round_time_ / 2)
      return true;
    const auto has_enough = [&](std::size_t place) {
      return servers_[place].tally().completed() >= kRequestsForP95;
    };
    return rounds_ >= kRoundsForAnInterval && stats::is_final(rule_.advice()) &&
           gate_.needed().empty() && std::ranges::all_of(places, has_enough);
  }

  [[nodiscard]] bool should_relaunch() const {
    constexpr int kRounds = stats::StoppingRule::kRoundsToConfirm;
    const auto asks = [](Advice advice) {
      return advice == Advice::relaunch || advice == Advice::confirm;
    };
    return launch_rounds_ >= kRounds && launches_ < race_.rules.max_launches &&
           budget_left() >= kRounds * round_time_ && (asks(rule_.advice()) || asks(gate_.advice()));
  }

  void relaunch() {
    ++launch_;
    ++launches_;
    launch_rounds_ = 0;
    for (ServerRun& server : servers_) server.stop();
    for (ServerRun& server : servers_) make_ready(server);
  }

  // The same for all. In the closed loop, it is what the slowest is expected to do in a window.
  [[nodiscard]] Load next_load() const {
    constexpr std::uint64_t kSeedsARound = 1U << 16U;
    constexpr double kLeastForEachClient = 3;
    const int clients = race_.spec.concurrency.value_or(1);
    double rate = race_.spec.rate.value_or(HUGE_VAL);
    for (const std::size_t place : race_.spec.rate ? std::vector<std::size_t>() : racing()) {
      const auto& windows = servers_[place].tally().windows();
      rate = std::min(rate, windows.empty() ? 1 / servers_[place].idle_latency().count()
                                            : static_cast<double>(windows.back().sent) /
                                                  windows.back().seconds);
    }
    const double requests = std::clamp(std::round(rate * race_.rules.window.count()),
                                       std::max(kLeastRequests, kLeastForEachClient * clients),
                                       static_cast<double>(kMostRequestsAWindow));
    return {static_cast<std::size_t>(requests), race_.spec.rate, static_cast<std::size_t>(clients),
            race_.seed + kSeedsARound * static_cast<std::uint64_t>(rounds_ + 1 + void_rounds_)};
  }

  void play_round() {
    const Load load = next_load();
    const int suspensions = suspension_count();
    std::map<std::size_t, ServerRun::Turn> round;
    Seconds time{};
    for (const std::size_t place : order_.next(racing())) {
      make_ready(servers_[place]);
      const Instant began = Instant::clock::now();
      if (auto turn = servers_[place].take_turn(load)) {
        round.emplace(place, std::move(*turn));
        time += Instant::clock::now() - began;
      }
    }
    withdraw_failed();
    if (suspensions != suspension_count()) {  // Ctrl-Z has made requests late.
      ++void_rounds_;
    } else if (!round.empty()) {
      spent_ += round_time_ = time;
      count(round);
    }
  }

  void count(const std::map<std::size_t, ServerRun::Turn>& round) {
    ++rounds_;
    ++launch_rounds_;
    std::vector<stats::Turn> turns;
    for (const auto& [place, turn] : round) {
      servers_[place].record(turn, rounds_, launch_);
      turns.push_back({place, time_of(turn.counted.summary)});
    }
    rule_.add_round(launch_, turns);
    gate_.add_round(launch_, turns);
    listener_.round_ended({rounds_, round.size(), servers_[rule_.leader()].name(), budget_left()});
  }

  void add_ratios(Result& result, std::size_t place) const {
    if (const auto gap = rule_.gap(place, rule_.leader())) result.ratio = ratio_of(*gap);
    if (const auto gap = gate_.gap(place))
      result.vs_baseline = {ratio_of(*gap), gate_.is_slower(place)};
  }

  [[nodiscard]] Verdict verdict(bool is_complete) const {
    const std::size_t leader = rule_.leader();
    Verdict verdict{.kind = VerdictKind::unresolved, .fastest = {servers_[leader].name()}};
    double most_behind = 0;
    double rounds_to_settle = 0;
    for (const std::size_t rival : rule_.survivors()) {
      if (rival == leader) continue;
      verdict.fastest.push_back(servers_[rival].name());
      most_behind = std::max(most_behind, rule_.most_behind(leader, rival));
      rounds_to_settle = std::max(rounds_to_settle, rule_.forecast(leader, rival).rounds);
    }
    verdict.choice = {verdict.fastest.front()};
    if (is_complete && std::isfinite(most_behind))
      verdict.choice->at_most = std::expm1(most_behind);
    if (racing().size() == 1) {
      verdict.kind = VerdictKind::single;
    } else if (stats::is_final(rule_.advice())) {
      verdict.kind = verdict.fastest.size() == 1 ? VerdictKind::winner : VerdictKind::tie;
    } else if (rounds_to_settle * round_time_ > Seconds(0)) {
      verdict.needs_s = rounds_to_settle * round_time_.count();
    }
    return verdict;
  }

  ServeRace& race_;
  Listener& listener_;
  std::deque<ServerRun> servers_;
  stats::StoppingRule rule_;
  stats::BaselineTest gate_;
  TurnOrder order_;
  int rounds_ = 0;
  int earlier_rounds_ = 0;
  int void_rounds_ = 0;
  int launch_ = 1;    // Counted on from an earlier race.
  int launches_ = 1;  // In this one.
  int launch_rounds_ = 0;
  Seconds spent_{};
  Seconds round_time_{};
  bool took_turns_in_memory_ = false;
};

}  // namespace

CaseResult race_servers(ServeRace& race, Listener& listener, Progress& progress) {
  ServeLoop loop(race, listener, progress);
  try {
    loop.run();
  } catch (const Interrupted&) {
    return loop.outcome(/*is_complete=*/false);
  }
  return loop.outcome(/*is_complete=*/true);
}

}  // namespace mlrace
