#include "run/recorder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "domain/describe.hpp"
#include "report/sentence.hpp"

namespace mlrace {

Recorder::Recorder(Run& run, std::span<const std::size_t> positions, Store& store,
                   Progress& progress, const Clock& clock)
    : run_(run),
      store_(store),
      progress_(progress),
      clock_(clock),
      finished_(run.finished_cases()),
      shared_(shared_settings(run.plan.cases)) {
  for (const std::size_t position : positions) finished_ -= run.has_finished(position) ? 1U : 0U;
}

std::string Recorder::title_of(const Case& spec) const {
  return describe(spec) + own_settings(spec, shared_);
}

void Recorder::begin_case(std::size_t position) {
  position_ = position;
  case_began_ = clock_.now();
  if (!run_.has_finished(position)) {
    store_.begin_case(run_.id, position);
    run_.cases.erase(position);
  }
  progress_.stage(fmt::format("[{}/{}] {}", finished_ + 1, run_.plan.cases.size(),
                              title_of(run_.plan.cases.at(position))));
}

void Recorder::end_case(const CaseResult& outcome) {
  if (outcome.results.empty()) return;
  run_.cases[position_] = outcome;
  store_.save_case(run_.id, position_, outcome);
  ++finished_;
  if (outcome.timing_s) {
    raced_time_ += clock_.now() - case_began_;
    ++raced_cases_;
  }
  // The tables come at the end, and a long sweep should not keep its findings until then.
  if (outcome.complete && finished_ < run_.plan.cases.size()) {
    progress_.note(
        fmt::format("{}: {}", title_of(outcome.spec), headline(outcome, run_.plan.rules)));
  }
}

void Recorder::launching(const std::string& contender, int launch) {
  show(launch == 1 ? "loading " + contender : fmt::format("launch {} of {}", launch, contender));
}

void Recorder::checking(const std::string& activity) { show(activity); }

void Recorder::compiling(const std::string& contender) { show("compiling " + contender); }

void Recorder::warming_up(const std::string& contender) { show("warming up " + contender); }

void Recorder::sampled(const std::string& contender, std::span<const Sample> samples) {
  store_.add_samples(run_.id, position_, contender, samples);
  progress_.tick();
}

void Recorder::round_ended(const RoundReport& report) {
  show(fmt::format("round {}, {} leads of {}", report.round, report.leader, report.racing),
       report.budget_left);
}

// Cases to come are guessed to take as long as those so far, or as this one.
void Recorder::show(const std::string& state, std::optional<Seconds> budget_left) {
  if (raced_cases_ == 0 && !budget_left) {
    progress_.detail(state);
    return;
  }
  const Seconds elapsed = clock_.now() - case_began_;
  const Seconds typical =
      raced_cases_ > 0 ? raced_time_ / raced_cases_ : elapsed + budget_left.value_or(Seconds(0));
  const auto later_cases = static_cast<double>(run_.plan.cases.size() - finished_ - 1);
  progress_.time_left(std::max(budget_left.value_or(typical - elapsed), Seconds(1)) +
                      later_cases * typical);
  progress_.detail(state);
}

}  // namespace mlrace
