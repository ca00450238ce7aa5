#include "heads/transcript.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace mlrace::heads {
namespace {

using Transcript = std::vector<std::int64_t>;

// How many tokens `left` keeps, and how many `right` drops.
std::pair<std::int64_t, std::int64_t> seam_between(const Transcript& left,
                                                   const Transcript& right) {
  constexpr double kForEachToken = 1e-4;  // Of two perfect matches, the longer wins.
  std::pair<std::int64_t, std::int64_t> seam{std::ssize(left), 0};
  double best = 0;
  for (std::int64_t slid = 1; slid < std::ssize(left) + std::ssize(right); ++slid) {
    const std::int64_t in_left = std::max<std::int64_t>(0, std::ssize(left) - slid);
    const std::int64_t in_right = std::max<std::int64_t>(0, slid - std::ssize(left));
    const std::int64_t shared = std::min(std::ssize(left) - in_left, std::ssize(right) - in_right);
    int matches = 0;
    for (std::int64_t at = 0; at < shared; ++at)
      matches += left.begin()[in_left + at] == right.begin()[in_right + at] ? 1 : 0;
    const double merit =
        matches / static_cast<double>(slid) + kForEachToken * static_cast<double>(slid);
    if (matches < 2 || merit <= best) continue;
    best = merit;
    seam = {in_left + shared / 2, in_right + shared / 2};
  }
  return seam;
}

}  // namespace

Transcript join_transcripts(std::vector<Transcript> windows,
                            std::span<const std::int64_t> special_tokens) {
  Transcript whole;
  Transcript open;
  for (Transcript& window : windows) {
    std::erase_if(window, [&](std::int64_t token) { return contains(special_tokens, token); });
    const auto [kept, dropped] = seam_between(open, window);
    whole.insert(whole.end(), open.begin(), open.begin() + kept);
    open.assign(window.begin() + dropped, window.end());
  }
  whole.insert(whole.end(), open.begin(), open.end());
  return whole;
}

}  // namespace mlrace::heads
