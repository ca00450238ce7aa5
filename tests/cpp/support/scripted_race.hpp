#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "race/race.hpp"

namespace mlrace {

/// Where a scripted call falls.
struct Moment {
  Seconds now{};
  int launch = 0;  ///< From 1.
  int call = 0;    ///< From 0, within the launch.
};

struct Script {
  /// The call's time in milliseconds. It may throw, or call ScriptedRace::suspend.
  std::function<double(const Moment&)> ms;
  std::function<std::optional<Path>(const Moment&)> outputs;
  Settings effective;
  Bytes memory = kMiB;
  double foreign_cores = 0;
};

/// A step that always takes this long.
Script steady(double ms);

/// Runs the real race loop on scripted durations and a clock of its own.
class ScriptedRace final : private Clock, private Listener {
 public:
  ScriptedRace();
  ScriptedRace(const ScriptedRace&) = delete;
  ScriptedRace& operator=(const ScriptedRace&) = delete;
  ~ScriptedRace() override;

  /// Contenders are named a, b, c... in order of entry.
  void enter(Script script, bool may_be_reference = true);
  /// A runner that is no contender, for use as a reference.
  Runner* add_runner(Script script);
  CaseResult run();

  void suspend(Seconds time);
  [[nodiscard]] Seconds now() const override { return now_; }

  Race race;
  std::map<std::string, std::vector<Sample>> samples;
  /// The first letter of each turn's contender, in the order taken.
  std::string turns;
  /// The most that running workers held at once during a timed round.
  Bytes most_memory_in_rounds = 0;

 private:
  class ScriptedRunner;

  [[nodiscard]] int suspensions() const override { return suspensions_; }
  void sampled(const std::string& contender, std::span<const Sample> made) override;

  std::vector<std::unique_ptr<ScriptedRunner>> runners_;
  Seconds now_{};
  int suspensions_ = 0;
};

}  // namespace mlrace
