#pragma once

#include <algorithm>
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

  /// `count` rising numbers, one from each equal share of [0, total). Of items that are sorted by
  /// class, each class then gets its share. `count` must not be over `total`.
  std::vector<std::size_t> spread(std::size_t count, std::size_t total) {
    std::vector<std::size_t> chosen(count);
    for (std::size_t share = 0; share < count; ++share) {
      const std::size_t first = share * total / count;
      chosen[share] = first + below((share + 1) * total / count - first);
    }
    return chosen;
  }

  /// Moves such a sample of the items to their front. The others keep their order.
  template <typename Item>
  void bring_sample_forward(std::vector<Item>& items, std::size_t count) {
    auto front = items.begin();
    for (const std::size_t index : spread(std::min(count, items.size()), items.size())) {
      const auto chosen = items.begin() + static_cast<std::ptrdiff_t>(index);
      std::rotate(front++, chosen, chosen + 1);
    }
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
