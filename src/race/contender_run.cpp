#include "race/contender_run.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "domain/failure.hpp"
#include "race/stopwatch.hpp"
#include "race/warm_up.hpp"

namespace mlrace {
namespace {

constexpr Seconds kTurnLength{0.02};
constexpr double kMostTimedCallsATurn = 16;

// Steady times may still fall later, as when a JIT compiles on the tenth call. So a launch must
// pass one of these before it can lose.
constexpr int kPlateauCalls = 20;
constexpr Seconds kPlateauTime{1};

int calls_a_turn(Seconds step) {
  if (step >= kShortStep) return 1;
  return 1 + static_cast<int>(std::clamp(std::ceil(kTurnLength / step), 1.0, kMostTimedCallsATurn));
}

// What is still true of a contender that has failed.
Result without_timings(Result result) {
  return {.name = std::move(result.name),
          .stack = std::move(result.stack),
          .status = result.status,
          .reason = std::move(result.reason),
          .launches = result.launches,
          .cold = result.cold,
          .peak_rss_mib = result.peak_rss_mib,
          .agreement = std::move(result.agreement),
          .versions = std::move(result.versions),
          .effective = std::move(result.effective),
          .quality = std::move(result.quality),
          .entered_in = std::move(result.entered_in),
          .card = {result.card.peak_device_mib}};
}

}  // namespace

ContenderRun::ContenderRun(const RaceEntry& entry, RaceState& state)
    : runner_(*entry.runner), state_(state), judge_(entry, state), result_(judge_.blank_result()) {
  if (state.earlier != nullptr) restore(*state.earlier);
}

void ContenderRun::restore(const EarlierRace& earlier) {
  result_ = earlier.outcome.result_of(name());
  result_.launches = std::max(result_.launches, earlier.launches_of(name()));
  for (const auto& [round, turn] : earlier.turns_of(name())) timings_.add_earlier_turn(turn.timed);
  step_time_ = Milliseconds(result_.latency_ms.median.value_or(0)) * state_.batches;
  warm_up_settled_ = true;
}

bool ContenderRun::make_ready() {
  // Starting the reference, in fp32 and then in another precision, may end this worker to free its
  // memory. Each time, it is launched again.
  constexpr int kAttempts = 3;
  try {
    for (int attempt = 0; !has_failed() && !runner_.is_running(); ++attempt) {
      if (attempt == kAttempts) throw Failure(Status::out_of_memory, "it cannot stay in memory");
      launch_or_clear_gpu();
    }
  } catch (const Failure& failure) {
    fail(failure);
  }
  return !has_failed();
}

void ContenderRun::stop() { runner_.stop(); }

// A contender is too large for the GPU only if it fails there alone, so it gets a second try with
// the other workers ended.
void ContenderRun::launch_or_clear_gpu() {
  try {
    launch();
  } catch (const Failure& failure) {
    if (failure.status() != Status::out_of_memory || !runner_.clear_gpu()) throw;
    --result_.launches;
    launch();
  }
}

Call ContenderRun::start_and_call() {
  const Runner::Start start = runner_.start();
  if (state_.earlier != nullptr && start.versions != result_.versions) {
    throw InputError("the packages of {} have changed since it was timed; restore them", name());
  }
  result_.versions = start.versions;
  const bool is_first = result_.launches == 1;
  if (is_first && start.load_time) {
    result_.cold.load_ms = to_ms(*start.load_time);
    result_.cold.load_overlapped = start.load_overlapped;
  }

  if (runner_.compiles() && !start.first_call) {
    state_.listener.compiling(name());
  } else {
    state_.listener.warming_up(name());
  }
  const Stopwatch stopwatch(state_.clock);
  const Call first = start.first_call ? *start.first_call : runner_.call(1).calls.front();
  const bool undisturbed = (start.first_call ? start.load_time : stopwatch.elapsed()).has_value();
  if (is_first && undisturbed) {
    result_.cold.first_call_ms = to_ms(first.wall);
    result_.cold.first_call_overlapped = start.first_call_overlapped;
  }
  announce(undisturbed ? Phase::first : Phase::discarded, first);
  return first;
}

void ContenderRun::launch() {
  if (++result_.launches == 1) judge_.check_in_fp32(result_);
  state_.listener.launching(name(), result_.launches);
  const Call first = start_and_call();

  // A model is judged on warmed-up code, which is what is timed: TorchScript, for one, optimises
  // on later calls. Of a step with state, only the first calls compare.
  state_.listener.checking("checking the output of " + name());
  const OutputFiles output_files = state_.checker.collect(
      runner_, [&] { announce(Phase::warmup, runner_.call(1).calls.front()); });
  state_.listener.warming_up(name());
  warm_up(first);
  if (launch_calls_ == 1 && judge_.needs_second_call()) {
    announce(Phase::warmup, runner_.call(1).calls.front());
  }
  const auto warm_outputs = judge_.is_stateless() ? runner_.outputs() : std::nullopt;
  // Before the seal, since the data may have shapes that the timed batches lack.
  Grader* grader = result_.launches == 1 ? judge_.grader() : nullptr;
  if (grader != nullptr) grader->examine(name(), runner_);
  if (state_.grader != nullptr && warm_outputs) state_.grader->see_outputs(name(), *warm_outputs);
  read_settings();
  judge_.check_settings(result_);
  if (grader != nullptr)
    result_.quality = grader->grade(name(), judge_.may_be_reference(), state_.reference);
  judge_.check_outputs(output_files, result_);
  if (warm_outputs) judge_.check_outputs({*warm_outputs}, result_);
  const bool is_over = state_.spec.precision == Precision::any && judge_.exceeds_max_drop(result_);
  if (is_over || judge_.is_unproven(result_)) time_apart();
  judge_.check_quality(result_);
}

// It cannot win, but the user wants to know what the lost quality would buy.
void ContenderRun::time_apart() {
  constexpr int kCalls = 3;
  for (const Call& call : runner_.call(kCalls).calls) {
    announce(Phase::warmup, call);
    timings_.add_turn(std::array{call}, std::nullopt);
  }
  is_timed_apart_ = true;
}

void ContenderRun::warm_up(Call first) {
  last_call_ = first;
  launch_calls_ = 1;
  launch_time_ = Seconds(0);
  // Warm-ups may take half of the budget between them.
  std::optional<Seconds> allowance = state_.rules.budget;
  if (allowance) *allowance /= 2 * static_cast<double>(state_.contenders);

  WarmUp warm_up(state_.rules, allowance, first.wall);
  while (!warm_up.is_over() || (state_.one_turn_a_launch && !is_droppable())) {
    const Stopwatch stopwatch(state_.clock);
    const Call call = budgeted_calls(1).front();
    const bool undisturbed = stopwatch.elapsed().has_value();
    announce(undisturbed ? Phase::warmup : Phase::discarded, call);
    if (!undisturbed) continue;
    last_call_ = call;
    warm_up.add(call.wall);
  }
  step_time_ = warm_up.step_time();
  warm_up_settled_ = warm_up.has_settled();
  // With a launch for each turn, warming up is as much a cost of the launch as loading is.
  state_.launch_overhead += state_.one_turn_a_launch ? launch_time_ : warm_up.cold_time();
  launch_time_ -= warm_up.cold_time();
}

void ContenderRun::read_settings() {
  const Settings earlier = std::exchange(result_.effective, runner_.seal());
  // The first launch's cache state is the one that explains the first-call time.
  if (const auto cache = earlier.find(setting::kCompileCache.name); cache != earlier.end()) {
    result_.effective[cache->first] = cache->second;
  }
}

std::optional<TurnCalls> ContenderRun::take_turn() {
  if (!make_ready()) return std::nullopt;
  auto turn = make_calls(calls_a_turn(step_time_));
  if (turn && turn->calls.size() > 1) turn->discarded = 1;
  return turn;
}

std::map<int, Entrant::EarlierTurn> ContenderRun::earlier_turns() const {
  std::map<int, EarlierTurn> turns;
  if (state_.earlier == nullptr) return turns;
  for (const auto& [round, turn] : state_.earlier->turns_of(name()))
    turns[round] = {turn.launch, turn_time(turn.timed)};
  return turns;
}

// A lone contender has no rival to outlast, but its median still needs an interval.
bool ContenderRun::needs_turns(bool has_rivals) const {
  constexpr std::size_t kLeastLoneTurns = 10;
  if (has_rivals) return false;
  return !is_droppable() || timings_.turns() < kLeastLoneTurns ||
         !timings_.is_precise(state_.rules.tie);
}

Seconds ContenderRun::time_for(const stats::Forecast& forecast) const {
  constexpr double kUsualWarmUpCalls = 5;
  const double calls = forecast.rounds * calls_a_turn(step_time_) +
                       std::max(forecast.launches, 1) * kUsualWarmUpCalls;
  return std::max(calls * step_time_, std::min(kPlateauCalls * step_time_, kPlateauTime));
}

std::optional<TurnCalls> ContenderRun::make_calls(int count) {
  try {
    TurnCalls turn{budgeted_calls(count)};
    // The lesser, so that one disturbed turn does not change how the next is made up.
    const Seconds previous = std::exchange(last_call_, turn.calls.back()).wall;
    step_time_ = std::min<Seconds>(previous, last_call_.wall);
    return turn;
  } catch (const Failure& failure) {
    fail(failure);
    return std::nullopt;
  }
}

void ContenderRun::outlast_plateau(Seconds spending_limit) {
  while (!is_droppable() && state_.spent() < spending_limit && runner_.is_running()) {
    if (const auto turn = make_calls(1)) announce(Phase::warmup, turn->calls.front());
  }
}

void ContenderRun::measure_energy() {
  const Seconds cost = EnergyMeter::kLeastStretch * static_cast<double>(state_.contenders);
  if (has_failed() || !runner_.is_running() || result_.card.energy_j) return;
  if (state_.rules.budget.value_or(cost) < cost) return;
  try {
    energy_.run_stretch(step_time_, state_.clock);
  } catch (const Failure& failure) {
    fail(failure);
  }
}

std::vector<Call> ContenderRun::budgeted_calls(int count) {
  const Stopwatch stopwatch(state_.clock);
  Runner::Calls made = energy_.call(count, step_time_, state_.clock);
  if (const auto elapsed = stopwatch.elapsed()) {
    state_.call_time += *elapsed;
    state_.foreign_cpu += made.foreign_cpu;
    launch_calls_ += count;
    launch_time_ += *elapsed;
  }
  return std::move(made.calls);
}

void ContenderRun::record(const TurnCalls& turn, std::optional<double> peers) {
  if (!turn.timed().empty()) timings_.add_turn(turn.timed(), peers);
  std::vector<Sample> samples;
  for (const Call& call : turn.calls) {
    const Phase phase = samples.size() < turn.discarded ? Phase::discarded : Phase::timed;
    samples.push_back({result_.launches, state_.rounds, phase, call});
  }
  state_.listener.sampled(name(), samples);
}

void ContenderRun::announce(Phase phase, Call call) {
  state_.listener.sampled(name(), std::array{Sample{result_.launches, std::nullopt, phase, call}});
}

void ContenderRun::fail(const Failure& failure) {
  result_.status = failure.status();
  result_.reason = failure.what();
  runner_.stop();
}

bool ContenderRun::is_droppable() const {
  return launch_calls_ >= kPlateauCalls || launch_time_ >= kPlateauTime;
}

bool ContenderRun::never_settled() const {
  constexpr std::size_t kTurnsToTell = 8;
  if (timings_.new_turns() < kTurnsToTell) return !warm_up_settled_;
  return warm_up_settled_ ? timings_.trends_alone() : timings_.trends();
}

Bytes ContenderRun::peak_memory() const {
  const auto earlier = static_cast<Bytes>(result_.peak_rss_mib.value_or(0)) * kMiB;
  return std::max(earlier, runner_.peak_memory().value_or(0));
}

Result ContenderRun::result() const {
  Result result = result_;
  const auto raise = [](Figure& mib, std::optional<Bytes> peak) {
    if (peak) mib = std::max(mib.value_or(0), std::round(to_mib(*peak)));
  };
  raise(result.peak_rss_mib, runner_.peak_memory());
  raise(result.card.peak_device_mib, gpu_use().peak);
  if (has_failed() && !is_timed_apart_) return without_timings(std::move(result));
  if (const auto joules = energy_.joules_a_step())
    result.card.energy_j = *joules / static_cast<double>(state_.batches);
  if (timings_.turns() > 0)
    timings_.describe(result, state_.spec, state_.rules.protocol, state_.batches);
  return result;
}

}  // namespace mlrace
