#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stats/describe.hpp"

namespace mlrace::stats {

/// A lasting change in a series of log times.
struct LevelChange {
  /// The values before `first` have the old level. A drift has none, and is over all up to `end`.
  std::size_t begin = 0;
  std::size_t first = 0;
  std::size_t end = 0;
  bool is_drift = false;
  double size = 0;
  Interval interval;  ///< At 95%.
};

/// Fewer values cannot show that a change lasts.
constexpr std::size_t kShortestSeries = 4;
/// About 5%. A machine's level wanders by less than this for no reason worth a search.
constexpr double kLeastChange = 0.05;

/// By binary segmentation (Scott and Knott 1974), in order. A stretch that a line fits better than
/// any step does is one drift.
std::vector<LevelChange> find_changes(std::span<const double> values);

/// The share, from 0 to 1, of each move of `yardstick` that `values` follow. It is fitted to the
/// differences of neighbours, which a change of level disturbs only once.
double share_followed(std::span<const double> values, std::span<const double> yardstick);

/// How much the values move over the change's stretch, measured as its own `size` was.
double size_in(std::span<const double> values, const LevelChange& change);

}  // namespace mlrace::stats
