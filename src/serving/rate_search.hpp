#pragma once

#include <functional>
#include <optional>

namespace mlrace {

/// The factor within which a search finds the highest rate.
constexpr double kRateResolution = 1.06;

/// Where a search for the highest rate begins, and how far it may go.
struct RateSearch {
  double start = 1;
  double step = 2;  ///< The first factor by which it moves from there. Each next is the square.
  double least = 0;
  double most = 0;
};

/// The highest rate at which `holds` was true, within kRateResolution of one at which it was not,
/// or else `most`. Empty if it is false even at `least`. The last rate that held is the result.
std::optional<double> find_highest_rate(RateSearch search,
                                        const std::function<bool(double)>& holds);

}  // namespace mlrace
