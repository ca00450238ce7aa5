#include "support/scripted_race.hpp"

#include <algorithm>

namespace mlrace {

class ScriptedRace::ScriptedRunner final : public Runner {
 public:
  ScriptedRunner(Script script, Seconds& now) : script_(std::move(script)), now_(now) {}

  Start start() override {
    constexpr Seconds kLoadTime{2};
    running_ = true;
    moment_ = {now_ += kLoadTime, moment_.launch + 1, 0};
    return {kLoadTime, {}};
  }
  void stop() override { running_ = false; }
  [[nodiscard]] bool is_running() const override { return running_; }

  Calls call(int count) override {
    if (!running_) throw std::logic_error("a stopped worker was called");
    Calls made;
    for (; count > 0; --count, ++moment_.call) {
      moment_.now = now_;
      const Milliseconds time(script_.ms(moment_));
      const auto wall = std::chrono::round<std::chrono::nanoseconds>(time);
      now_ += time;
      made.calls.push_back({wall, wall});
      made.foreign_cpu += time * script_.foreign_cores;
    }
    return made;
  }

  std::optional<Path> outputs() override {
    return script_.outputs ? script_.outputs(moment_) : std::nullopt;
  }
  Settings seal() override { return script_.effective; }
  [[nodiscard]] std::optional<Bytes> peak_memory() const override { return script_.memory; }

 private:
  Script script_;
  Seconds& now_;
  Moment moment_;
  bool running_ = false;
};

Script steady(double ms) {
  return {[ms](const Moment& /*moment*/) { return ms; }};
}

ScriptedRace::ScriptedRace() = default;
ScriptedRace::~ScriptedRace() = default;

void ScriptedRace::enter(Script script, bool may_be_reference) {
  const std::string name(1, static_cast<char>('a' + race.entries.size()));
  race.entries.push_back({name, "scripted", add_runner(std::move(script)), may_be_reference});
}

Runner* ScriptedRace::add_runner(Script script) {
  return runners_.emplace_back(std::make_unique<ScriptedRunner>(std::move(script), now_)).get();
}

CaseResult ScriptedRace::run() { return run_race(race, *this, *this); }

void ScriptedRace::suspend(Seconds time) {
  now_ += time;
  ++suspensions_;
}

void ScriptedRace::sampled(const std::string& contender, std::span<const Sample> made) {
  std::vector<Sample>& own = samples[contender];
  own.insert(own.end(), made.begin(), made.end());
  if (!made.front().round) return;
  turns += contender;
  Bytes held = 0;
  for (const auto& runner : runners_) {
    if (runner->is_running()) held += runner->peak_memory().value_or(0);
  }
  most_memory_in_rounds = std::max(most_memory_in_rounds, held);
}

}  // namespace mlrace
