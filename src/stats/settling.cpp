#include "stats/settling.hpp"

#include <algorithm>
#include <cmath>

namespace mlrace::stats {

bool has_settled(std::span<const double> times) {
  constexpr double kWindowSeconds = 0.1;
  constexpr double kLongestWindow = 4;
  constexpr double kTolerance = 1.1;
  constexpr double kClockJitter = 2e-6;
  // The first call is never evidence: two slow calls in a row are common where code is compiled.
  if (times.size() < 3) return false;
  const auto window = static_cast<std::size_t>(std::clamp(
      std::ceil(kWindowSeconds / std::max(times.back(), kClockJitter)), 1.0, kLongestWindow));
  if (times.size() <= 2 * window) return false;

  // Disturbances only ever add time, so a window's minimum is its steadiest figure.
  const double latest = std::ranges::min(times.last(window));
  const double before = std::ranges::min(times.last(2 * window).first(window));
  return std::max(latest, before) <= kTolerance * std::min(latest, before) + kClockJitter;
}

}  // namespace mlrace::stats
