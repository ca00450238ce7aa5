#include "stats/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include <boost/math/distributions/students_t.hpp>

#include "stats/confidence.hpp"

namespace mlrace::stats {
namespace {

// For a flat series, once for a step and once for a drift.
constexpr double kFalseChanges = 0.002;
constexpr std::size_t kShortestLevel = 2;
// A short series says little of its own noise, so this counts as two more of its values.
constexpr double kUsualScatter = 0.02;
constexpr double kUsualScatterWeight = 2;

// Least squares on one regressor.
struct Fit {
  LevelChange change;
  double squares = 0;  // Of the residuals.
  double spread = 0;   // The regressor's sum of squares.
};

double regressor(const LevelChange& change, std::size_t index) {
  if (!change.is_drift) return index >= change.first ? 1 : 0;
  return static_cast<double>(index - change.begin) /
         static_cast<double>(change.end - 1 - change.begin);
}

Fit fit(std::span<const double> values, LevelChange change) {
  const auto count = static_cast<double>(change.end - change.begin);
  const double level = mean(values.subspan(change.begin, change.end - change.begin));
  double sum = 0;
  double squares = 0;
  double products = 0;
  double scatter = 0;
  for (std::size_t index = change.begin; index < change.end; ++index) {
    const double along = regressor(change, index);
    sum += along;
    squares += along * along;
    products += along * (values[index] - level);
    scatter += std::pow(values[index] - level, 2);
  }
  const double spread = squares - sum * sum / count;
  change.size = products / spread;
  return {change, std::max(0.0, scatter - change.size * products), spread};
}

// The step with the largest CUSUM statistic is also the one that fits best.
Fit best_step(std::span<const double> values, std::size_t begin, std::size_t end) {
  const double level = mean(values.subspan(begin, end - begin));
  double sum = 0;
  std::pair<double, std::size_t> best{-1, 0};
  for (std::size_t first = begin + 1; first + kShortestLevel <= end; ++first) {
    sum += values[first - 1] - level;
    if (first < begin + kShortestLevel) continue;
    best =
        std::max(best, {sum * sum / static_cast<double>((first - begin) * (end - first)), first});
  }
  return fit(values, {begin, best.second, end});
}

// Gives the change its interval, if it is beyond chance in so many tries.
std::optional<LevelChange> if_shown(Fit found, std::size_t tries) {
  LevelChange& change = found.change;
  const double freedom = static_cast<double>(change.end - change.begin) - 2 + kUsualScatterWeight;
  const double variance =
      (found.squares + kUsualScatterWeight * kUsualScatter * kUsualScatter) / freedom;
  const auto margin = [&](double tail) {
    return boost::math::quantile(complement(boost::math::students_t(freedom), tail)) *
           std::sqrt(variance / found.spread);
  };
  const double least = margin(kFalseChanges / 2 / static_cast<double>(tries));
  if (std::abs(change.size) < std::max(least, kLeastChange)) return std::nullopt;
  change.interval = {change.size - margin(kReportingTail), change.size + margin(kReportingTail)};
  return change;
}

// Hampel's filter: a value far from the median of its neighbours becomes that median. A step or a
// slope passes through it unchanged.
std::vector<double> without_outliers(std::span<const double> values) {
  constexpr double kDeviationsAMedian = 1.4826;
  constexpr double kFar = 3;
  constexpr std::size_t kReach = 2;
  std::vector<double> moves;
  for (std::size_t index = 1; index < values.size(); ++index)
    moves.push_back(std::abs(values[index] - values[index - 1]));
  const double limit = kFar * kDeviationsAMedian * median(moves) / std::numbers::sqrt2;
  std::vector<double> kept(values.begin(), values.end());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t centre = std::clamp<std::size_t>(index, 1, values.size() - 2);
    const std::size_t reach = std::min({kReach, centre, values.size() - 1 - centre});
    const auto window = values.subspan(centre - reach, 2 * reach + 1);
    const double usual = median({window.begin(), window.end()});
    if (std::abs(values[index] - usual) > limit) kept[index] = usual;
  }
  return kept;
}

std::optional<LevelChange> change_within(std::span<const double> values, std::size_t begin,
                                         std::size_t end) {
  if (end - begin < kShortestSeries) return std::nullopt;
  const Fit step = best_step(values, begin, end);
  const Fit drift = fit(values, {begin, begin + 1, end, /*is_drift=*/true});
  if (drift.squares < step.squares) {
    if (const auto shown = if_shown(drift, 1)) return shown;
  }
  return if_shown(step, end - begin + 1 - 2 * kShortestLevel);
}

}  // namespace

std::vector<LevelChange> find_changes(std::span<const double> values) {
  if (values.size() < kShortestSeries) return {};
  const std::vector<double> kept = without_outliers(values);
  std::vector<LevelChange> changes;
  std::vector<std::size_t> borders{0, kept.size()};
  for (std::size_t index = 0; index + 1 < borders.size();) {
    const auto change = change_within(kept, borders[index], borders[index + 1]);
    if (change && !change->is_drift) {
      borders.insert(borders.begin() + static_cast<std::ptrdiff_t>(index) + 1, change->first);
      continue;
    }
    if (change) changes.push_back(*change);
    ++index;
  }
  // A step is measured between its nearest neighbours, which were not yet known when it was found.
  for (std::size_t index = 1; index + 1 < borders.size(); ++index) {
    const Fit step = fit(kept, {borders[index - 1], borders[index], borders[index + 1]});
    if (const auto shown = if_shown(step, 1)) changes.push_back(*shown);
  }
  std::ranges::sort(changes, {}, &LevelChange::first);
  return changes;
}

double share_followed(std::span<const double> values, std::span<const double> yardstick) {
  double products = 0;
  double squares = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const double move = yardstick[index] - yardstick[index - 1];
    products += move * (values[index] - values[index - 1]);
    squares += move * move;
  }
  return squares > 0 ? std::clamp(products / squares, 0.0, 1.0) : 0;
}

double size_in(std::span<const double> values, const LevelChange& change) {
  return fit(without_outliers(values), change).change.size;
}

}  // namespace mlrace::stats
