#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace mlrace {

/// `text` with the letters of every script in lower case.
std::string fold_case(std::string_view text);

/// The words of `text`, in lower case and without punctuation.
Strings plain_words(std::string_view text);

/// The fewest insertions, deletions and substitutions that turn one into the other.
template <typename Item>
std::size_t edit_distance(const std::vector<Item>& one, const std::vector<Item>& other) {
  std::vector<std::size_t> costs(other.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const Item& item : one) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t at = 1; at < costs.size(); ++at) {
      const std::size_t substituted = diagonal + (item == other[at - 1] ? 0 : 1);
      diagonal = costs[at];
      costs[at] = std::min({substituted, costs[at] + 1, costs[at - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace mlrace
