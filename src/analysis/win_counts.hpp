#pragma once

#include <string>
#include <vector>

#include "domain/run.hpp"

namespace mlrace {

/// How one contender fared over the cases of a run.
struct WinCount {
  std::string name;
  std::size_t wins = 0;
  std::size_t shared =
      0;  ///< Ties, and races too close to call, in which it was among the fastest.
  std::size_t losses = 0;
};

/// Who was among the fastest, and how often.
struct WinCounts {
  std::vector<WinCount> contenders;  ///< The most wins first.
  std::size_t contests = 0;          ///< The cases in which two or more were timed.
  std::size_t qualified = 0;         ///< Those whose verdicts come with doubts.

  /// Whether the first has more wins than any other.
  [[nodiscard]] bool has_leader() const {
    return contenders.size() == 1 ||
           (contenders.size() > 1 && contenders[0].wins > contenders[1].wins);
  }
};

WinCounts count_wins(const Run& run);

}  // namespace mlrace
