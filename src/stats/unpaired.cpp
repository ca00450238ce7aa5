#include "stats/unpaired.hpp"

#include <algorithm>
#include <cmath>

namespace mlrace::stats {
namespace {

// Beside the drift that all the cases of a run share.
constexpr double kCaseDrift = 0.03;
// For a time that came without an interval.
constexpr double kAssumedError = 0.05;
constexpr double kUnpairedFalseAlarms = 0.018;

double error_of(const Timing& timing, double z) {
  if (!timing.interval) return kAssumedError;
  return (timing.interval->high - timing.interval->low) / timing.time / (2 * z);
}

// More cases are more chances of a fluke, but not of a slow machine. So only their own error is
// raised, by the expected largest of so many normal values (Blom 1958).
double threshold(std::size_t comparisons, double drift, double own) {
  const auto count = static_cast<double>(comparisons);
  const double largest = comparisons > 1 ? normal_quantile(0.625 / (count + 0.25)) : 0;
  return normal_quantile(kUnpairedFalseAlarms) * std::hypot(drift, own) + largest * own;
}

}  // namespace

Change unpaired_change(const Timing& before, const Timing& after, std::size_t comparisons,
                       double drift, double machine) {
  const double z = normal_quantile(kReportingTail);
  const double value = std::log(after.time / before.time);
  const double own = std::hypot(kCaseDrift, error_of(before, z), error_of(after, z));
  const double margin = z * std::hypot(drift, own);
  const double least = std::min(value, value - machine);
  const double most = std::max(value, value - machine);
  return {{value, Interval{least - margin, most + margin}},
          least > threshold(comparisons, drift, own)};
}

double least_unpaired_change(std::size_t comparisons, double drift) {
  return threshold(comparisons, drift, kCaseDrift);
}

}  // namespace mlrace::stats
