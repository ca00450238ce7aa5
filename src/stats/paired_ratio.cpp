#include "stats/paired_ratio.hpp"

#include <algorithm>
#include <cmath>

#include "stats/confidence.hpp"

namespace mlrace::stats {
namespace {

Tally sum_of(std::span<const Tally> tallies) {
  Tally sum{0, 0};
  for (const auto& [part, whole] : tallies) sum = {sum.part + part, sum.whole + whole};
  return sum;
}

// A ratio of sums as the mean of one value for each example, to first order.
class Linearised {
 public:
  explicit Linearised(std::span<const Tally> tallies)
      : ratio_(ratio_of_sums(tallies, 0)),
        mean_whole_(sum_of(tallies).whole / static_cast<double>(tallies.size())) {}

  [[nodiscard]] double of(const Tally& tally) const {
    return mean_whole_ > 0 ? ratio_ + (tally.part - ratio_ * tally.whole) / mean_whole_ : 0;
  }

 private:
  double ratio_;
  double mean_whole_;
};

double squared_quantile(std::size_t candidates) {
  return std::pow(normal_quantile(kReportingTail / static_cast<double>(candidates)), 2);
}

}  // namespace

double ratio_of_sums(std::span<const Tally> tallies, double if_empty) {
  const Tally sum = sum_of(tallies);
  if (sum.whole > 0) return sum.part / sum.whole;
  return sum.part > 0 ? sum.part : if_empty;
}

DifferenceBounds paired_difference(std::span<const Tally> one, std::span<const Tally> other) {
  constexpr double kNormalQuantile = 1.959964;
  const Linearised first(one);
  const Linearised second(other);
  double sum = 0;
  double squares = 2;  // Of the added differences, 1 and -1.
  for (std::size_t index = 0; index < one.size(); ++index) {
    const double difference = first.of(one[index]) - second.of(other[index]);
    sum += difference;
    squares += difference * difference;
  }
  const auto count = static_cast<double>(one.size() + 2);
  const double mean = sum / count;
  const double margin = kNormalQuantile * std::sqrt((squares / count - mean * mean) / count);
  return {mean - margin, mean + margin};
}

double most_paired_difference(std::span<const Tally> one, std::span<const Tally> other,
                              std::size_t candidates) {
  const Linearised first(one);
  const Linearised second(other);
  const auto count = static_cast<double>(one.size());
  double mean = 0;
  double mean_square = 0;
  double worst = 1;
  for (std::size_t index = 0; index < one.size(); ++index) {
    const double difference = first.of(one[index]) - second.of(other[index]);
    mean += difference / count;
    mean_square += difference * difference / count;
    worst = std::max(worst, difference);
  }
  const double room = worst - mean;
  if (room <= 0) return mean;
  // Lost examples that raise the mean by x make the variance (1 - x / room) variance + x (room -
  // x). The bound is where x is the quantile times the standard error, which is a quadratic in x.
  const double variance = std::max(0.0, mean_square - mean * mean);
  const double scale = squared_quantile(candidates) / count;
  const double half = scale * std::max(0.0, room - variance / room) / (2 * (1 + scale));
  return mean + half + std::sqrt(half * half + scale * variance / (1 + scale));
}

double least_provable_difference(std::size_t examples, std::size_t candidates) {
  return 1 / (1 + static_cast<double>(examples) / squared_quantile(candidates));
}

double examples_to_prove(double limit, std::size_t candidates) {
  return std::ceil(squared_quantile(candidates) * (1 / limit - 1));
}

}  // namespace mlrace::stats
