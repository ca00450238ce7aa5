#pragma once

#include <algorithm>
#include <vector>

#include "stats/paired_ratio.hpp"

namespace mlrace {

/// An example's part in a micro-averaged F1, which is twice the hits over all found and all true.
inline stats::Tally f1_tally(std::size_t hits, std::size_t found, std::size_t actual) {
  return {2 * static_cast<double>(hits), static_cast<double>(found + actual)};
}

/// The same for two sets, each of which is sorted.
template <typename Item>
stats::Tally f1_of_sets(const std::vector<Item>& found, const std::vector<Item>& actual) {
  const auto is_true = [&](const Item& item) { return std::ranges::binary_search(actual, item); };
  return f1_tally(static_cast<std::size_t>(std::ranges::count_if(found, is_true)), found.size(),
                  actual.size());
}

}  // namespace mlrace
