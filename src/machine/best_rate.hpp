#pragma once

#include <algorithm>
#include <chrono>

#include "support/units.hpp"

namespace mlrace {

/// Repeats `work`, which returns how much it did, for a second. Disturbances only ever slow it, so
/// the best rate is the device's.
template <typename Work>
double best_rate(Work work) {
  using std::chrono::steady_clock;
  double best = 0;
  const auto end = steady_clock::now() + std::chrono::seconds(1);
  for (auto start = steady_clock::now(); start < end; start = steady_clock::now()) {
    const double amount = work();
    best = std::max(best, amount / Seconds(steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace mlrace
