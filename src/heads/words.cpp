#include "heads/words.hpp"

#include <algorithm>

#include "heads/probability.hpp"

namespace mlrace::heads {

std::vector<Tag> tag_words(std::span<const double> logits, std::size_t classes,
                           std::span<const std::int64_t> word_of_token, std::size_t words) {
  std::vector<Tag> tags(words);
  for (std::size_t token = std::min(logits.size() / classes, word_of_token.size()); token-- > 0;) {
    if (word_of_token[token] < 0) continue;
    const auto row = logits.subspan(token * classes, classes);
    const auto best = std::ranges::max_element(row);
    tags.at(static_cast<std::size_t>(word_of_token[token])) = {
        static_cast<std::size_t>(best - row.begin()), softmax(*best, row)};
  }
  return tags;
}

std::vector<Entity> entities_in(const Strings& tags) {
  std::vector<Entity> entities;
  bool is_open = false;
  for (std::size_t word = 0; word < tags.size(); ++word) {
    const std::string& tag = tags[word];
    if (tag == "O") {
      is_open = false;
      continue;
    }
    const bool has_mark =
        tag.size() > 2 && tag[1] == '-' && contains(std::string("BIESLU"), tag[0]);
    const char mark = has_mark ? tag[0] : 'S';
    const std::string type = has_mark ? tag.substr(2) : tag;
    if (is_open && contains(std::string("IEL"), mark) && entities.back().type == type) {
      entities.back().last = word;
    } else {
      entities.push_back({type, word, word});
    }
    is_open = mark == 'B' || mark == 'I';
  }
  return entities;
}

WordSpan best_span(std::span<const double> logits, std::span<const std::int64_t> word_of_token) {
  constexpr std::size_t kMostTokens = 15;  // As in transformers' pipeline.
  std::vector<double> starts;
  std::vector<double> ends;
  std::vector<std::size_t> words;
  for (std::size_t token = 0; token < std::min(word_of_token.size(), logits.size() / 2); ++token) {
    if (word_of_token[token] < 0) continue;
    starts.push_back(logits[2 * token]);
    ends.push_back(logits[2 * token + 1]);
    words.push_back(static_cast<std::size_t>(word_of_token[token]));
  }
  if (words.empty()) return {};
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t start = 0; start < words.size(); ++start) {
    for (std::size_t end = start; end < std::min(words.size(), start + kMostTokens); ++end) {
      if (starts[start] + ends[end] > starts[first] + ends[last])
        std::tie(first, last) = std::pair(start, end);
    }
  }
  return {words[first], words[last] - words[first] + 1,
          softmax(starts[first], starts) * softmax(ends[last], ends)};
}

}  // namespace mlrace::heads
