#include "serving/server_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "serving/rate_search.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

// A rate holds if so many of its requests are within the limits.
constexpr double kShareWithinSlo = 0.95;
constexpr double kLeastRequestsForARate = 20;

bool has_fault(const Reply& reply) { return reply.fault.has_value(); }

std::vector<Sample> samples_of(const LoadOutcome& outcome, int launch, std::optional<int> round,
                               Phase phase) {
  std::vector<Sample> samples;
  for (const Call& call : calls_of(outcome)) samples.push_back({launch, round, phase, call});
  return samples;
}

}  // namespace

ServerRun::ServerRun(const ServerEntry& entry, ServeRace& race, Listener& listener,
                     Progress& progress)
    : entry_(entry),
      race_(race),
      listener_(listener),
      progress_(progress),
      served_(entry, race.spec, progress),
      result_(entry.result) {
  if (race.earlier == nullptr) return;
  result_ = race.earlier->outcome.result_of(name());
  auto turns = race.earlier->turns_of(name());
  for (const ServedWindow& window : result_.serving.value_or(Serving()).windows) {
    tally_.add_earlier(window, turns[window.round].timed);
    if (window.is_counted) latest_rate_ = window.rate;
  }
}

void ServerRun::make_ready() try {
  if (has_failed() || served_.is_running()) return;
  launch();
  served_.pause();
} catch (const Failure& failure) {
  fail(failure);
}

void ServerRun::launch() {
  if (entry_.launch && entry_.endpoint.chats && !entry_.launch->entry.chats)
    throw Failure(Status::unsupported, "mlrace starts it without the model's chat template");
  listener_.launching(name(), ++result_.launches);
  const Instant began = Instant::clock::now();
  served_.start();
  if (entry_.launch && !result_.cold.load_ms)
    result_.cold.load_ms = to_ms(Instant::clock::now() - began);
  if (!entry_.launch)
    result_.effective["model"] = served_.endpoint().quote(served_.endpoint().model());
  if (entry_.endpoint.chats) result_.effective["endpoint"] = "chat";
  listener_.warming_up(name());
  check_answers();
  warm_up();
  note_memory();
}

// A server that fails now and then gets a second try, as it is the race that should count that.
std::vector<Reply> ServerRun::ask_each(const Strings& prompts, std::optional<int> new_tokens,
                                       bool forces_length) {
  Endpoint& endpoint = served_.endpoint();
  std::vector<Reply> replies;
  for (const std::string& prompt : prompts) {
    Reply& reply = replies.emplace_back(endpoint.ask({prompt, new_tokens, forces_length}));
    if (tally_.windows().empty() && endpoint.only_chats({prompt, new_tokens}, reply))
      throw OnlyChats(name());
    const bool is_slow = reply.fault && reply.fault->status == Status::timeout;
    if (reply.fault && !is_slow) reply = endpoint.ask({prompt, new_tokens, forces_length});
    if (is_slow && replies.size() > 1 && std::ranges::all_of(replies, has_fault)) break;
  }
  if (const auto& fault = replies.back().fault; fault && std::ranges::all_of(replies, has_fault)) {
    served_.await_death();
    throw Failure(fault->status, "it answers no request; {}", explain(*fault));
  }
  return replies;
}

void ServerRun::check_answers() {
  const auto new_tokens =
      race_.spec.new_tokens ? std::optional(AnswerCheck::kTokens) : std::nullopt;
  const std::vector<Reply> replies =
      ask_each(race_.check.prompts(), new_tokens, /*forces_length=*/false);
  if (entry_.launch && !result_.cold.first_call_ms)
    result_.cold.first_call_ms = to_ms(replies.front().latency);

  // Even in fp32, servers keep their cache in 16 bits.
  const Precision precision = result_.entered_in.value_or(race_.spec.precision);
  const auto reduced = race_.rules.max_error ? race_.rules.max_error : reduced_limit(precision);
  const double limit = reduced.value_or(reduced_limit(Precision::fp16).value_or(0));
  const OutputCheck check =
      race_.check.judge(name(), replies, limit, !reduced,
                        [&](const std::string& text) { return served_.endpoint().quote(text); });
  result_.agreement = check.agreement;
  if (!check.is_mismatch()) return;
  throw Failure(
      Status::wrong_output, "{}{}", check.fault,
      entry_.launch || reduced ? "" : "; if it is quantized, say so, as in NAME=URL@int4");
}

void ServerRun::warm_up() {
  constexpr int kLeastRequests = 3;
  PromptWriter writer(
      race_.prompts, race_.spec,
      race_.prompt_salt + ~race_.seed - static_cast<std::uint64_t>(result_.launches));
  Strings prompts;
  for (int count = 0; count < std::max(kLeastRequests, race_.rules.warmup); ++count)
    prompts.push_back(writer.next());
  LoadOutcome outcome{ask_each(prompts, race_.spec.new_tokens, /*forces_length=*/true)};
  std::erase_if(outcome.replies, has_fault);
  count_tokens(outcome.replies);
  listener_.sampled(name(), samples_of(outcome, result_.launches, std::nullopt, Phase::warmup));
  idle_latency_ = std::ranges::min(outcome.replies, {}, &Reply::latency).latency;

  const auto is_in_time = [&](const Reply& reply) { return meets(reply, race_.rules.slo); };
  if (!race_.spec.load.seeks_max_rate || std::ranges::any_of(outcome.replies, is_in_time)) return;
  const Reply& last = outcome.replies.back();
  throw Failure(
      Status::unsupported, "it misses the --slo even when idle: a request takes {}{}",
      format_duration(last.latency),
      last.first_token ? ", and its first token " + format_duration(*last.first_token) : "");
}

// A chunk may hold any number of tokens, so chunks are never counted.
void ServerRun::count_tokens(std::vector<Reply>& replies) const {
  if (!race_.spec.new_tokens) return;
  std::vector<Reply*> uncounted;
  Strings texts;
  for (Reply& reply : replies) {
    if (!reply.tokens && reply.hit_length) reply.tokens = race_.spec.new_tokens;
    if (reply.tokens || reply.fault) continue;
    uncounted.push_back(&reply);
    texts.push_back(std::move(reply.text));
  }
  if (texts.empty()) return;
  if (!race_.count_tokens)
    throw Failure(Status::unsupported,
                  "it reports no usage; give the MODEL, whose tokenizer can count its tokens");
  const std::vector<int> counts = race_.count_tokens(texts);
  for (std::size_t index = 0; index < uncounted.size(); ++index)
    uncounted[index]->tokens = counts.at(index);
}

ServerRun::Window ServerRun::run_window(const Load& load,
                                        const std::function<bool(const Reply&)>& should_stop) {
  Endpoint& endpoint = served_.endpoint();
  PromptWriter writer(race_.prompts, race_.spec, race_.prompt_salt + load.seed + 1);
  const auto next = [&] { return Endpoint::Question{writer.next(), race_.spec.new_tokens, true}; };
  const Seconds cpu_before = served_.cpu_time();
  Window window{.outcome = send_load(endpoint, load, next, should_stop)};
  cpu_time_ += served_.cpu_time() - cpu_before;
  window_time_ += window.outcome.duration;
  for (const Reply& reply : window.outcome.replies) {
    if (reply.fault) explain(*reply.fault);
  }
  note_memory();
  count_tokens(window.outcome.replies);
  window.summary =
      summarize_window(window.outcome, load, race_.spec, race_.rules.slo, race_.timeout);
  // It may still be working on what mlrace gave up on. One more answer shows that it is through,
  // and one more refusal that it is gone.
  if (window.summary.completed < window.summary.sent) {
    const Reply probe = endpoint.ask(next());
    served_.watch();
    if (probe.fault && probe.fault->status == Status::setup_failed) {
      served_.await_death();
      tally_.add(window.summary, window.outcome);
      throw Failure(Status::crashed, "it has stopped taking connections");
    }
  }
  return window;
}

ServerRun::Turn ServerRun::run_at_fixed_load(const Load& load) {
  constexpr int kMostWindowsWithoutAnswer = 2;
  Window window = run_window(load);
  windows_without_answer_ = window.summary.completed == 0 ? windows_without_answer_ + 1 : 0;
  const auto& fault = window.outcome.replies.back().fault;
  if (fault && (windows_without_answer_ >= kMostWindowsWithoutAnswer ||
                tally_.completed() + window.summary.completed == 0)) {
    tally_.add(window.summary, window.outcome);
    throw Failure(fault->status, "under this load, every request fails; {}", explain(*fault));
  }
  return {std::move(window)};
}

// A queue that is still growing would break the limits, if only the window were longer. But a
// server that batches also ends a window late, so where that happens, it is asked how much it can
// do.
bool ServerRun::keeps_up(const Window& window, std::uint64_t seed) {
  constexpr std::size_t kRequestsAClient = 4;
  const double rate = window.summary.rate.value_or(0);
  const std::size_t sent = window.summary.sent;
  if (window.outcome.duration - idle_latency_ <= Seconds(static_cast<double>(sent) / rate))
    return true;
  const std::size_t clients = window.outcome.most_in_flight;
  const ServedWindow saturated =
      run_window({.requests = std::max(sent / 2, kRequestsAClient * clients),
                  .concurrency = clients,
                  .seed = seed})
          .summary;
  return static_cast<double>(saturated.completed) >= rate * saturated.seconds;
}

ServerRun::Turn ServerRun::seek_highest_rate(std::uint64_t seed) {
  constexpr double kNearStep = 1.12;
  constexpr double kLeastUse = 0.05;
  std::optional<Window> highest;
  std::vector<ServedWindow> trials;
  const auto next_seed = [&] { return seed += 2; };
  const auto holds = [&](double rate) {
    const double requests =
        std::clamp(std::round(rate * race_.rules.window.count()), kLeastRequestsForARate,
                   static_cast<double>(kMostRequestsAWindow));
    const double spare = std::floor(requests * (1 - kShareWithinSlo) + 1e-9);
    double missed = 0;
    Window window = run_window(
        {.requests = static_cast<std::size_t>(requests), .rate = rate, .seed = next_seed()},
        [&](const Reply& reply) { return !meets(reply, race_.rules.slo) && ++missed > spare; });
    if (static_cast<double>(window.summary.within_slo) < requests - spare ||
        !keeps_up(window, next_seed())) {
      trials.push_back(window.summary);
      return false;
    }
    if (highest) trials.push_back(highest->summary);
    highest = std::move(window);
    return true;
  };
  const double alone = 1 / idle_latency_.count();
  const RateSearch search{latest_rate_.value_or(alone / 2), latest_rate_ ? kNearStep : 2,
                          std::min(kLeastUse * alone, kMostRate), kMostRate};
  latest_rate_ = find_highest_rate(search, holds);
  if (highest) return {std::move(*highest), std::move(trials)};
  for (const ServedWindow& trial : trials) tally_.add_trial(trial);
  throw Failure(Status::unsupported, "it misses the --slo even at {} requests a second",
                format_number(search.least));
}

std::optional<ServedWindow> ServerRun::take_turn(const Load& load) try {
  served_.resume();
  latest_ = race_.spec.load.seeks_max_rate ? seek_highest_rate(load.seed) : run_at_fixed_load(load);
  served_.pause();
  return latest_.counted.summary;
} catch (const Failure& failure) {
  fail(failure);
  return std::nullopt;
}

void ServerRun::record(int round, int launch) {
  const Turn turn = std::exchange(latest_, {});
  const auto placed = [&](ServedWindow window) {
    window.round = round;
    window.launch = launch;
    return window;
  };
  for (const ServedWindow& trial : turn.trials) tally_.add_trial(placed(trial));
  tally_.add(placed(turn.counted.summary), turn.counted.outcome);
  listener_.sampled(name(),
                    samples_of(turn.counted.outcome, result_.launches, round, Phase::timed));
}

std::string ServerRun::explain(const Fault& fault) {
  if (!fault.said.empty() && shown_faults_.insert(fault.kind).second) {
    progress_.note(
        fmt::format("{} says ({}): {}", name(), fault.kind, served_.endpoint().quote(fault.said)));
  }
  return fault.detail.empty() ? fault.kind : fmt::format("{}: {}", fault.kind, fault.detail);
}

void ServerRun::note_memory() {
  const auto memory = served_.memory();
  if (!memory) return;
  memory_ = *memory;
  result_.peak_rss_mib = std::max(result_.peak_rss_mib.value_or(0), std::round(to_mib(memory_)));
  if (memory_ <= race_.memory) return;
  throw Failure(Status::out_of_memory, "it took {}, over the memory limit of {}",
                format_bytes(memory_), format_bytes(race_.memory));
}

void ServerRun::fail(const Failure& failure) {
  result_.status = failure.status();
  result_.reason = failure.what();
  served_.stop();
}

Result ServerRun::result() const {
  Result result = result_;
  if (has_failed()) {
    result.steps = 0;
    result.latency_ms = {};
    result.throughput.value = result.generated.first_token_ms = std::nullopt;
  }
  result.ratio = {};
  tally_.describe(result, race_.spec);
  if (!has_failed() && entry_.launch && window_time_ > Seconds(0))
    result.cores_used = cpu_time_ / window_time_;
  if (race_.check.confirmed_first() == name()) result.agreement.state = AgreementState::match;
  return result;
}

}  // namespace mlrace
