#include "stats/confidence.hpp"

#include <array>
#include <cmath>

#include <boost/math/distributions/normal.hpp>

namespace mlrace::stats {
namespace {

// The gambler splits the stake between these guesses at the chance of winning: bold ones settle
// wide gaps in few rounds, and timid ones settle narrow gaps at all.
constexpr std::array kGuesses{0.56, 0.64, 0.72, 0.8, 0.88, 0.96};

double wealth(std::size_t wins, std::size_t losses) {
  double total = 0;
  for (const double guess : kGuesses) {
    total += std::exp(static_cast<double>(wins) * std::log(2 * guess) +
                      static_cast<double>(losses) * std::log(2 * (1 - guess)));
  }
  return total / kGuesses.size();
}

}  // namespace

Confidence::Confidence(double tail)
    : tail_(tail), z_(boost::math::quantile(boost::math::normal(), 1 - tail)) {}

std::optional<Interval> Confidence::median_interval(std::span<const double> sorted) const {
  const std::size_t rank = excluded(sorted.size());
  if (rank == 0) return std::nullopt;
  return Interval{sorted[rank - 1], sorted[sorted.size() - rank]};
}

// How many of the possible numbers of losses (0, 1, ...) still leave the gambler rich enough.
std::size_t Confidence::excluded(std::size_t count) const {
  while (excluded_by_count_.size() <= count) {
    const std::size_t bets = excluded_by_count_.size();
    std::size_t losses = excluded_by_count_.back();
    while (wealth(bets - losses, losses) * tail_ >= 1) ++losses;
    excluded_by_count_.push_back(losses);
  }
  return excluded_by_count_[count];
}

}  // namespace mlrace::stats
