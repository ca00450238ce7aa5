#include "stats/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mlrace::stats {
namespace {

// Either of two identical contenders may seem to win, so this names a false winner in at most 1%.
constexpr double kDecidingTail = 0.005;

}  // namespace

// The best contender is lost if any one of its rivals seems to beat it, so each of them gets an
// equal share of the error rate (Bonferroni).
StoppingRule::StoppingRule(std::size_t contenders, std::size_t rivals, double tie,
                           int rounds_to_confirm)
    : contenders_(contenders),
      log_tie_(std::log1p(tie)),
      rounds_to_confirm_(rounds_to_confirm),
      deciding_(kDecidingTail / static_cast<double>(std::max<std::size_t>(rivals, 2) - 1)),
      reporting_(kReportingTail),
      pairings_(contenders * contenders),
      findings_(contenders * contenders, Finding::open),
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
      const std::size_t place = place_of(one.contender, other.contender);
      pairings_[place].add(launch, std::log(one.time / other.time));
      findings_[place] = finding(pairings_[place]);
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

std::vector<std::size_t> StoppingRule::beaten_but_kept() const {
  std::vector<std::size_t> beaten_but_kept = survivors_;
  std::erase_if(beaten_but_kept,
                [&](std::size_t one) { return droppable_[one] || !is_beaten(one); });
  return beaten_but_kept;
}

void StoppingRule::drop_if_beaten(std::size_t contender) {
  droppable_[contender] = true;
  drop_losers();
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
      const Finding found = findings_[place_of(one, other)];
      all_tied = all_tied && found == Finding::tied && is_confirmed(pair, found);
      // Launches are dear, so they are spent only on contests with the leader.
      if (next != Advice::confirm && (one == best || other == best)) {
        next = launch_for(pair, found).value_or(next);
      }
    }
  }
  return all_tied ? Advice::tie : next;
}

// The further launch that a contest calls for, if any.
std::optional<Advice> StoppingRule::launch_for(const Pairing& pairing, Finding found) const {
  if (!pairing.is_close()) return std::nullopt;
  if (found != Finding::open && !is_confirmed(pairing, found)) return Advice::confirm;
  if (found == Finding::open && pairing.needs_launches(deciding_)) return Advice::relaunch;
  return std::nullopt;
}

std::size_t StoppingRule::leader() const {
  const auto worst_gap = [this](std::size_t contender) {
    double worst = -HUGE_VAL;
    for (const std::size_t other : survivors_) {
      const Pairing& pair = pairing(contender, other);
      if (!pair.empty())
        worst = std::max(worst, contender < other ? pair.median() : -pair.median());
    }
    return worst;
  };
  return *std::ranges::min_element(survivors_, {}, worst_gap);
}

std::optional<Gap> StoppingRule::gap(std::size_t contender, std::size_t other) const {
  if (contender == other) return Gap{0, Interval{0, 0}};
  const Pairing& pair = pairing(contender, other);
  if (pair.empty()) return std::nullopt;
  return contender < other ? pair.gap(reporting_) : pair.gap(reporting_).reversed();
}

double StoppingRule::most_behind(std::size_t contender, std::size_t rival) const {
  if (contender == rival) return 0;
  const Pairing& pair = pairing(contender, rival);
  const auto interval = pair.empty() ? std::nullopt : pair.gap(deciding_).interval;
  if (!interval) return HUGE_VAL;
  // A lead that has not put the rival out of the race may yet be one launch's luck.
  return std::max(contender < rival ? interval->high : -interval->low,
                  pair.launch_margin(deciding_));
}

Forecast StoppingRule::forecast(std::size_t one, std::size_t other) const {
  // A gap near the limit of a tie must also move off it, so no interval is narrow enough for sure.
  constexpr double kNarrowest = 0.015;
  constexpr double kLaunchesShare = 0.7;  // Of a margin, which leaves as much for noise.
  const Pairing& pair = pairing(one, other);
  if (pair.empty()) return {static_cast<double>(kRoundsToConfirm)};
  const double gap = std::abs(pair.median());
  const double margin = std::max(gap > log_tie_ ? gap : log_tie_ - gap, kNarrowest);
  if (!pair.is_close()) return {std::max(1.0, pair.rounds_to_narrow(margin, deciding_))};
  const auto confirmed = static_cast<int>(pair.launch_medians(rounds_to_confirm_).size());
  const int launches = std::max(0, kLaunchesToConfirm - confirmed);
  return {std::max({1.0, static_cast<double>(launches * rounds_to_confirm_),
                    pair.rounds_to_narrow(kLaunchesShare * margin, deciding_)}),
          launches};
}

std::size_t StoppingRule::place_of(std::size_t one, std::size_t other) const {
  return std::min(one, other) * contenders_ + std::max(one, other);
}

const Pairing& StoppingRule::pairing(std::size_t one, std::size_t other) const {
  return pairings_[place_of(one, other)];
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

bool StoppingRule::is_confirmed(const Pairing& pairing, Finding found) const {
  if (!pairing.is_close()) return true;
  const auto bears_out = [found](double median) {
    return found == Finding::tied || (median > 0) == (found == Finding::slower);
  };
  return std::ranges::count_if(pairing.launch_medians(rounds_to_confirm_), bears_out) >=
         kLaunchesToConfirm;
}

bool StoppingRule::beats(std::size_t contender, std::size_t other) const {
  const Pairing& pair = pairing(contender, other);
  if (pair.empty()) return false;
  // One who won the latest round may have just come off a plateau.
  const bool won_latest = contender < other ? pair.latest() < 0 : pair.latest() > 0;
  const Finding win = contender < other ? Finding::faster : Finding::slower;
  return won_latest && findings_[place_of(contender, other)] == win && is_confirmed(pair, win);
}

bool StoppingRule::is_beaten(std::size_t loser) const {
  return std::ranges::any_of(survivors_, [&](std::size_t rival) { return beats(rival, loser); });
}

// One at a time, so that even a cycle of wins leaves a survivor.
void StoppingRule::drop_losers() {
  for (const std::size_t loser : std::vector(survivors_)) {
    if (droppable_[loser] && is_beaten(loser)) std::erase(survivors_, loser);
  }
}

}  // namespace mlrace::stats
