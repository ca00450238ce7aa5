#include "stats/paired_ratio.hpp"

#include <cmath>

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

}  // namespace mlrace::stats
