#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/random.hpp"

namespace mlrace {

/// The order of turns, round by round. A shuffled order is rotated until each contender has had
/// each position once, and then shuffled anew.
class TurnOrder {
 public:
  explicit TurnOrder(std::uint64_t seed) : random_(seed) {}

  const std::vector<std::size_t>& next(const std::vector<std::size_t>& contenders) {
    if (rotations_left_ == 0 || !std::ranges::is_permutation(order_, contenders)) {
      order_ = contenders;
      random_.shuffle(order_);
      rotations_left_ = order_.size() - 1;
    } else {
      std::ranges::rotate(order_, order_.begin() + 1);
      --rotations_left_;
    }
    return order_;
  }

 private:
  Random random_;
  std::vector<std::size_t> order_;
  std::size_t rotations_left_ = 0;
};

}  // namespace mlrace
