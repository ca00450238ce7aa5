#include "serving/load.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include <fmt/format.h>

#include "domain/serving.hpp"
#include "stats/describe.hpp"
#include "support/random.hpp"

namespace mlrace {
namespace {

Seconds own_cpu_time() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

class LoadGenerator {
 public:
  LoadGenerator(Endpoint& endpoint, const Load& load,
                const std::function<Endpoint::Question()>& next_question,
                const std::function<bool(const Reply&)>& should_stop)
      : endpoint_(endpoint), load_(load), next_question_(next_question), should_stop_(should_stop) {
    if (load.rate) arrivals_ = arrival_times(load.requests, *load.rate, load.seed);
    outcome_.replies.reserve(load.requests);
  }

  LoadOutcome run() && {
    const Seconds cpu_before = own_cpu_time();
    began_ = Instant::clock::now();
    while (has_more() || endpoint_.in_flight() > 0) {
      while (next_due() <= Instant::clock::now()) send(next_due());
      endpoint_.serve_until(next_due());
    }
    outcome_.duration = Instant::clock::now() - began_;
    if (load_.rate) {
      outcome_.duration =
          std::max(outcome_.duration, Seconds(static_cast<double>(lags_.size()) / *load_.rate));
    }
    outcome_.busy_share = (own_cpu_time() - cpu_before) / outcome_.duration;
    stats::sort(lags_);
    outcome_.lag = Seconds(stats::quantile(lags_, 0.95));
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] bool has_more() const { return !has_stopped_ && lags_.size() < load_.requests; }

  [[nodiscard]] Instant next_due() const {
    if (!has_more()) return Instant::max();
    if (load_.rate) return began_ + std::chrono::round<Instant::duration>(arrivals_[lags_.size()]);
    return endpoint_.in_flight() < load_.concurrency ? began_ : Instant::max();
  }

  void send(Instant scheduled) {
    const Endpoint::Question question = next_question_();
    const Instant now = Instant::clock::now();
    const Instant due = load_.rate ? scheduled : now;
    lags_.push_back(Seconds(now - due).count());
    if (endpoint_.in_flight() < kMostInFlight) {
      endpoint_.send(question, due, [this](Reply reply) { take(std::move(reply)); });
      outcome_.most_in_flight = std::max(outcome_.most_in_flight, endpoint_.in_flight());
      return;
    }
    take({Fault{Status::timeout, "not sent",
                fmt::format("{} requests were waiting", kMostInFlight)}});
  }

  void take(Reply reply) {
    has_stopped_ = has_stopped_ || (should_stop_ && should_stop_(reply));
    // Only a reply that a tokenizer must count needs its text, and a window may have thousands.
    if (reply.tokens) reply.text = std::string();
    reply.embedding = std::vector<double>();
    outcome_.replies.push_back(std::move(reply));
  }

  Endpoint& endpoint_;
  const Load& load_;
  const std::function<Endpoint::Question()>& next_question_;
  const std::function<bool(const Reply&)>& should_stop_;
  std::vector<Seconds> arrivals_;
  std::vector<double> lags_;  // One for each request so far.
  Instant began_;
  bool has_stopped_ = false;
  LoadOutcome outcome_;
};

}  // namespace

std::vector<Seconds> arrival_times(std::size_t requests, double rate, std::uint64_t seed) {
  constexpr std::size_t kSteps = 1U << 30U;
  Random random(seed);
  const Seconds span(static_cast<double>(requests) / rate);
  std::vector<Seconds> times(requests);
  for (Seconds& time : times) time = span * static_cast<double>(random.below(kSteps)) / kSteps;
  std::ranges::sort(times);
  return times;
}

LoadOutcome send_load(Endpoint& endpoint, const Load& load,
                      const std::function<Endpoint::Question()>& next_question,
                      const std::function<bool(const Reply&)>& should_stop) {
  return LoadGenerator(endpoint, load, next_question, should_stop).run();
}

}  // namespace mlrace
