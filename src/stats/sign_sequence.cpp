#include "stats/sign_sequence.hpp"

#include <array>
#include <cmath>

namespace mlrace::stats {
namespace {

// The gambler splits the stake between these guesses at the chance of winning: bold ones settle
// wide gaps in few rounds, and timid ones settle narrow gaps at all.
constexpr std::array kChances{0.58, 0.62, 0.66, 0.78, 0.94};

double wealth(std::size_t wins, std::size_t losses) {
  double total = 0;
  for (const double guess : kChances) {
    total += std::exp(static_cast<double>(wins) * std::log(2 * guess) +
                      static_cast<double>(losses) * std::log(2 * (1 - guess)));
  }
  return total / kChances.size();
}

}  // namespace

std::optional<Interval> SignSequence::interval(std::span<const double> sorted) const {
  const std::size_t rank = excluded(sorted.size());
  if (rank == 0) return std::nullopt;
  return Interval{sorted[rank - 1], sorted[sorted.size() - rank]};
}

// How many of the possible numbers of losses (0, 1, ...) still leave the gambler rich enough.
std::size_t SignSequence::excluded(std::size_t count) const {
  while (excluded_by_count_.size() <= count) {
    const std::size_t bets = excluded_by_count_.size();
    std::size_t losses = excluded_by_count_.back();
    while (wealth(bets - losses, losses) * tail_ >= 1) ++losses;
    excluded_by_count_.push_back(losses);
  }
  return excluded_by_count_[count];
}

}  // namespace mlrace::stats
