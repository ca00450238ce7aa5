#include "tune/choice.hpp"

namespace mlrace {

Estimate speedup_of(const Result& one, const Result& other) {
  // The leader's own ratio is exactly 1.
  const auto bounded = [](const Estimate& ratio) {
    return ratio.value == 1 && !ratio.low ? Estimate{1, 1, 1} : ratio;
  };
  const auto [ours, our_low, our_high] = bounded(one.ratio);
  const auto [theirs, their_low, their_high] = bounded(other.ratio);
  if (!ours || !our_low || !our_high || !theirs || !their_low || !their_high) return {};
  return {*theirs / *ours, *their_low / *our_high, *their_high / *our_low};
}

bool is_shown_gain(const Estimate& gain) {
  constexpr double kLeastGain = 1.03;
  return gain.value >= kLargeGain || (gain.value >= kLeastGain && gain.low > 1);
}

const Result* simplest_shown_best(std::span<const Result> ladder) {
  const Result* taken = nullptr;
  for (const Result& rung : ladder) {
    if (!rung.is_checked()) continue;
    if (taken == nullptr || speedup_of(rung, *taken).low > 1) taken = &rung;
  }
  return taken;
}

}  // namespace mlrace
