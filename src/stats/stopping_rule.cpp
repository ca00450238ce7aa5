#include "stats/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mlrace::stats {
namespace {

constexpr double kTail = 0.025;

// A gap this small can be an accident of one launch.
constexpr double kCloseGap = 0.10;

bool is_close(const Pairing& pairing) { return std::abs(pairing.median()) < std::log1p(kCloseGap); }

}  // namespace

// The best contender is lost if any one of its rivals seems to beat it, so each of them gets an
// equal share of the error rate (Bonferroni).
StoppingRule::StoppingRule(std::size_t contenders, std::size_t rivals, double tie,
                           int rounds_to_confirm)
    : contenders_(contenders),
      log_tie_(std::log1p(tie)),
      rounds_to_confirm_(rounds_to_confirm),
      deciding_(kTail / static_cast<double>(std::max<std::size_t>(rivals, 2) - 1)),
      reporting_(kTail),
      pairings_(contenders * contenders),
      entered_(contenders),
      droppable_(contenders) {
  std::iota(entered_.begin(), entered_.end(), 0);
  survivors_ = entered_;
}

void StoppingRule::add_round(int launch, std::span<const Turn> turns) {
  for (const Turn& one : turns) {
    droppable_[one.contender] = one.droppable;
    for (const Turn& other : turns) {
      if (one.contender >= other.contender) continue;
      pairings_[one.contender * contenders_ + other.contender].add(launch,
                                                                   std::log(one.time / other.time));
    }
  }
  drop_losers();
}

bool StoppingRule::withdraw(std::size_t contender) {
  if (std::erase(entered_, contender) == 0) return false;
  survivors_ = entered_;
  drop_losers();
  return true;
}

Advice StoppingRule::advice() const {
  if (survivors_.size() < 2) return Advice::winner;
  bool all_tied = true;
  Advice next = Advice::keep_racing;
  const std::size_t best = leader();
  for (const std::size_t one : survivors_) {
    for (const std::size_t other : survivors_) {
      if (one >= other) continue;
      const Pairing& pair = pairing(one, other);
      if (pair.empty()) return Advice::keep_racing;
      const Finding found = finding(pair);
      all_tied = all_tied && found == Finding::tied && is_confirmed(pair);
      // Launches are dear, so they are spent only on contests with the leader.
      if (!is_close(pair) || (one != best && other != best)) continue;
      if (found != Finding::open && !is_confirmed(pair)) {
        next = Advice::confirm;
      } else if (found == Finding::open && pair.needs_launches(deciding_)) {
        next = std::max(next, Advice::relaunch);
      }
    }
  }
  return all_tied ? Advice::tie : next;
}

std::size_t StoppingRule::leader() const {
  const auto total_gap = [this](std::size_t contender) {
    double total = 0;
    for (const std::size_t other : survivors_) {
      const Pairing& pair = pairing(contender, other);
      if (!pair.empty()) total += contender < other ? pair.median() : -pair.median();
    }
    return total;
  };
  return *std::ranges::min_element(survivors_, {}, total_gap);
}

std::optional<Gap> StoppingRule::gap(std::size_t contender, std::size_t other) const {
  if (contender == other) return Gap{0, Interval{0, 0}};
  const Pairing& pair = pairing(contender, other);
  if (pair.empty()) return std::nullopt;
  return contender < other ? pair.gap(reporting_) : pair.gap(reporting_).reversed();
}

const Pairing& StoppingRule::pairing(std::size_t one, std::size_t other) const {
  return pairings_[std::min(one, other) * contenders_ + std::max(one, other)];
}

StoppingRule::Finding StoppingRule::finding(const Pairing& pairing) const {
  const auto [value, interval] = pairing.gap(deciding_);
  if (!interval) return Finding::open;
  if (interval->low >= -log_tie_ && interval->high <= log_tie_) return Finding::tied;
  // A tie takes precedence, so nobody loses by a gap that is heading for one.
  if (interval->low > 0 && value > log_tie_) return Finding::slower;
  if (interval->high < 0 && value < -log_tie_) return Finding::faster;
  return Finding::open;
}

bool StoppingRule::is_confirmed(const Pairing& pairing) const {
  return !is_close(pairing) || pairing.launches_with(rounds_to_confirm_) >= kLaunchesToConfirm;
}

bool StoppingRule::beats(std::size_t contender, std::size_t other) const {
  const Pairing& pair = pairing(contender, other);
  if (pair.empty() || !droppable_[other]) return false;
  // One who won the latest round may have just come off a plateau.
  const bool won_latest = contender < other ? pair.latest() < 0 : pair.latest() > 0;
  return won_latest && finding(pair) == (contender < other ? Finding::faster : Finding::slower) &&
         is_confirmed(pair);
}

// One at a time, so that even a cycle of wins leaves a survivor.
void StoppingRule::drop_losers() {
  for (const std::size_t loser : std::vector(survivors_)) {
    if (std::ranges::any_of(survivors_, [&](std::size_t rival) { return beats(rival, loser); })) {
      std::erase(survivors_, loser);
    }
  }
}

}  // namespace mlrace::stats
