#include "stats/confidence.hpp"

#include <algorithm>

#include <boost/math/distributions/normal.hpp>

namespace mlrace::stats {
namespace {

constexpr double kSignShare = 0.6;

}  // namespace

double normal_quantile(double tail) {
  return boost::math::quantile(boost::math::normal(), 1 - tail);
}

Confidence::Confidence(double tail)
    : by_sign_(kSignShare * tail), by_size_((1 - kSignShare) * tail), z_(normal_quantile(tail)) {}

std::optional<Interval> Confidence::interval(std::span<const double> sorted,
                                             const Moments& moments) const {
  auto both = by_size_.interval(moments);
  if (!both) return std::nullopt;
  if (const auto signs = by_sign_.interval(sorted)) {
    both = {std::max(both->low, signs->low), std::min(both->high, signs->high)};
  }
  // Under skewed noise the mean is not the median, and it is the median that is shown.
  const double median = quantile(sorted, 0.5);
  return Interval{std::min(both->low, median), std::max(both->high, median)};
}

}  // namespace mlrace::stats
