#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace mlrace {

/// Seeded choices that are the same with every standard library: the engine is specified exactly,
/// while std::shuffle and the distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// A number in [0, bound). The modulo's bias is below 2^-32 for any bound used here.
  std::size_t below(std::size_t bound) { return engine_() % bound; }

  /// A number in [-bound, bound).
  float within(float bound) {
    constexpr std::size_t kSteps = 1U << 24U;
    return bound * (2 * static_cast<float>(below(kSteps)) / kSteps - 1);
  }

  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace mlrace
