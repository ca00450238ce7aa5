#pragma once

#include <optional>
#include <span>

#include "race/interfaces.hpp"

namespace mlrace {

/// Finds the energy of one step, on a card that counts it. The count moves only about ten times a
/// second, so a long step is measured in its own turns, and a short one in a stretch of many.
class EnergyMeter {
 public:
  /// The least that a stretch takes.
  static constexpr Seconds kLeastStretch{0.5};

  explicit EnergyMeter(Runner& runner) : runner_(runner) {}

  /// Makes calls, and counts them if each is long enough. Throws Failure.
  Runner::Calls call(int count, Seconds step_time, const Clock& clock);
  /// Makes untimed calls, unless the turns will do or it has been done. Throws Failure.
  void run_stretch(Seconds step_time, const Clock& clock);

  [[nodiscard]] std::optional<double> joules_a_step() const;

 private:
  void add(std::optional<double> before, std::span<const Call> calls);

  Runner& runner_;
  double joules_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace mlrace
