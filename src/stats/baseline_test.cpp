#include "stats/baseline_test.hpp"

#include <algorithm>
#include <cmath>

namespace mlrace::stats {
namespace {

// Shared between the run's comparisons (Bonferroni), so that it holds for the run as a whole.
constexpr double kFalseAlarms = 0.02;

}  // namespace

BaselineTest::BaselineTest(std::size_t contenders, const Settings& settings)
    : settings_(settings),
      log_limit_(std::log1p(settings.limit.value_or(0))),
      deciding_(kFalseAlarms / static_cast<double>(std::max<std::size_t>(settings.comparisons, 1))),
      reporting_(kReportingTail) {
  for (std::size_t contender = 0; contender < contenders; ++contender) {
    if (contender != settings.baseline) subjects_[contender];
  }
}

void BaselineTest::add_round(int launch, std::span<const Turn> turns) {
  const auto baseline = std::ranges::find(turns, settings_.baseline, &Turn::contender);
  if (baseline == turns.end()) return;
  for (const Turn& turn : turns) {
    const auto found = subjects_.find(turn.contender);
    if (found == subjects_.end()) continue;
    found->second.pairing.add(launch, std::log(turn.time / baseline->time));
    found->second.is_warm = turn.droppable && baseline->droppable;
  }
}

void BaselineTest::withdraw(std::size_t contender) {
  if (contender == settings_.baseline) subjects_.clear();
  subjects_.erase(contender);
}

std::vector<std::size_t> BaselineTest::needed() const {
  std::vector<std::size_t> needed;
  for (const auto& [contender, subject] : subjects_) {
    if (is_open(subject)) needed.push_back(contender);
  }
  if (!needed.empty()) needed.push_back(settings_.baseline);
  return needed;
}

Advice BaselineTest::advice() const {
  Advice next = Advice::keep_racing;
  for (const auto& [contender, subject] : subjects_) {
    const Pairing& pairing = subject.pairing;
    if (pairing.empty() || !is_open(subject)) continue;
    if (seems_slower(pairing) && !is_confirmed(pairing)) return Advice::confirm;
    if (pairing.needs_launches(deciding_)) next = Advice::relaunch;
  }
  return next;
}

std::optional<Gap> BaselineTest::gap(std::size_t contender) const {
  const auto found = subjects_.find(contender);
  if (found == subjects_.end() || found->second.pairing.empty()) return std::nullopt;
  return found->second.pairing.gap(reporting_);
}

bool BaselineTest::is_slower(std::size_t contender) const {
  if (!gap(contender)) return false;
  const Pairing& pairing = subjects_.at(contender).pairing;
  return seems_slower(pairing) && is_confirmed(pairing);
}

bool BaselineTest::seems_slower(const Pairing& pairing) const {
  const auto interval = pairing.gap(deciding_).interval;
  return interval && interval->low > 0;
}

bool BaselineTest::is_confirmed(const Pairing& pairing) const {
  const auto is_slow = [](double median) { return median > 0; };
  return !pairing.is_close() ||
         std::ranges::count_if(pairing.launch_medians(settings_.rounds_to_confirm), is_slow) >=
             StoppingRule::kLaunchesToConfirm;
}

bool BaselineTest::is_open(const Subject& subject) const {
  if (!settings_.limit) return false;
  if (!subject.is_warm) return true;
  const auto interval = subject.pairing.gap(deciding_).interval;
  if (!interval) return true;
  if (interval->high < log_limit_) return false;
  return interval->low <= log_limit_ || !is_confirmed(subject.pairing);
}

}  // namespace mlrace::stats
