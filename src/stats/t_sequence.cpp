#include "stats/t_sequence.hpp"

#include <array>
#include <cmath>

namespace mlrace::stats {
namespace {

// The gap is guessed to be normal, with each of these variances in units of the noise's. They are
// large, since narrow gaps are left to the signs.
constexpr std::array kEffectVariances{8.0, 64.0};

double likelihood_ratio(double t, double count) {
  const double signal = t * t / (count - 1);
  double total = 0;
  for (const double variance : kEffectVariances) {
    const double stretch = 1 + count * variance;
    total += std::pow((1 + signal) / (1 + signal / stretch), count / 2) / std::sqrt(stretch);
  }
  return total / kEffectVariances.size();
}

// The least t at which the ratio reaches `needed`. A ratio of few values has a ceiling.
std::optional<double> solve_for_t(double needed, double count) {
  constexpr double kLargestT = 1000;
  constexpr double kPrecision = 1e-3;
  if (likelihood_ratio(kLargestT, count) < needed) return std::nullopt;
  double low = 0;
  double high = kLargestT;
  while (high - low > kPrecision) {
    const double middle = (low + high) / 2;
    (likelihood_ratio(middle, count) < needed ? low : high) = middle;
  }
  return high;
}

}  // namespace

void Moments::add(double value) {
  const double step = value - mean_;
  mean_ += step / static_cast<double>(++count_);
  squares_ += step * (value - mean_);
}

double Moments::deviation() const {
  return count_ < 2 ? 0 : std::sqrt(squares_ / static_cast<double>(count_ - 1));
}

std::optional<Interval> TSequence::interval(const Moments& moments) const {
  const auto t = critical_t(moments.count());
  if (!t) return std::nullopt;
  const double margin = *t * moments.deviation() / std::sqrt(static_cast<double>(moments.count()));
  return Interval{moments.mean() - margin, moments.mean() + margin};
}

std::optional<double> TSequence::critical_t(std::size_t count) const {
  while (critical_by_count_.size() <= count) {
    // One martingale serves both sides, which share its error rate evenly.
    critical_by_count_.push_back(
        solve_for_t(1 / (2 * tail_), static_cast<double>(critical_by_count_.size())));
  }
  return critical_by_count_[count];
}

}  // namespace mlrace::stats
