#include "heads/words.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>

#include "heads/probability.hpp"
#include "support/words.hpp"

namespace mlrace::heads {
namespace {

// Calls `read` with each window's logits and its words by token.
void for_each_window(std::span<const double> logits, std::size_t width, const Words& words,
                     auto read) {
  const std::size_t tokens = std::min(logits.size() / width, words.of_token.size());
  for (std::size_t first = 0; const std::size_t length : words.window_lengths) {
    const std::size_t count = std::min(length, tokens - first);
    read(logits.subspan(first * width, count * width), words.of_token.subspan(first, count));
    first += count;
  }
}

std::vector<ScoredEntity> entities_of_window(std::span<const double> logits,
                                             std::span<const std::int64_t> of_token,
                                             const Strings& labels, bool joins) {
  std::vector<std::size_t> words;
  std::vector<double> probabilities;
  Strings tags;
  for (std::size_t token = 0; token < of_token.size(); ++token) {
    if (of_token[token] < 0 || (token > 0 && of_token[token] == of_token[token - 1])) continue;
    const auto row = logits.subspan(token * labels.size(), labels.size());
    const auto best = std::ranges::max_element(row);
    words.push_back(static_cast<std::size_t>(of_token[token]));
    probabilities.push_back(softmax(*best, row));
    tags.push_back(labels[static_cast<std::size_t>(best - row.begin())]);
  }
  std::vector<ScoredEntity> found;
  for (const auto& [type, first, last] : entities_in(tags, joins)) {
    double sum = 0;
    for (std::size_t word = first; word <= last; ++word) sum += probabilities[word];
    found.push_back(
        {{type, words[first], words[last]}, sum / static_cast<double>(last - first + 1)});
  }
  return found;
}

// The probability of each token as the start or the end, among those that can be one.
std::vector<double> probabilities_of(std::span<const double> logits, std::size_t side,
                                     std::span<const std::int64_t> of_token) {
  double most = -HUGE_VAL;
  for (std::size_t token = 0; token < of_token.size(); ++token) {
    if (of_token[token] != Words::kNone) most = std::max(most, logits[2 * token + side]);
  }
  std::vector<double> shares(of_token.size());
  double total = 0;
  for (std::size_t token = 0; token < of_token.size(); ++token) {
    if (of_token[token] != Words::kNone)
      total += shares[token] = std::exp(logits[2 * token + side] - most);
  }
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

std::string Words::text_of(std::size_t first, std::size_t count) const {
  return std::string(trim(join(texts.subspan(first, count), "")));
}

std::vector<Entity> entities_in(const Strings& tags, bool joins) {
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
    const char plain = joins ? 'I' : 'S';
    const char mark = has_mark ? tag[0] : plain;
    const std::string type = has_mark ? tag.substr(2) : tag;
    if (is_open && contains(std::string("IEL"), mark) && entities.back().type == type) {
      entities.back().last = word;
    } else {
      entities.push_back({type, word, word});
    }
    is_open = joins || mark == 'B' || mark == 'I';
  }
  return entities;
}

std::vector<ScoredEntity> find_entities(std::span<const double> logits, const Strings& labels,
                                        const Words& words, bool joins) {
  std::vector<ScoredEntity> all;
  for_each_window(logits, labels.size(), words, [&](auto own, auto of_token) {
    std::ranges::move(entities_of_window(own, of_token, labels, joins), std::back_inserter(all));
  });
  std::ranges::stable_sort(all, {}, [](const ScoredEntity& one) { return one.entity.first; });
  const auto merit = [&](const ScoredEntity& one) {
    const auto& [type, first, last] = one.entity;
    return std::pair(count_characters(words.text_of(first, last - first + 1)), one.probability);
  };
  std::vector<ScoredEntity> kept;
  for (const ScoredEntity& one : all) {
    if (kept.empty() || one.entity.first > kept.back().entity.last) {
      kept.push_back(one);
    } else if (merit(one) > merit(kept.back())) {
      kept.back() = one;
    }
  }
  return kept;
}

WordSpan best_span(std::span<const double> logits, const Words& words, std::size_t spans) {
  constexpr std::size_t kMostTokens = 15;  // As in transformers' pipeline.
  std::vector<WordSpan> answers;
  std::map<std::string, std::size_t> places;  // Among those, by their text.
  std::optional<double> of_no_answer;         // In the window that is surest to have one.
  for_each_window(logits, 2, words, [&](auto own, auto of_token) {
    const std::vector<double> starts = probabilities_of(own, 0, of_token);
    const std::vector<double> ends = probabilities_of(own, 1, of_token);
    std::vector<WordSpan> found;
    for (std::size_t start = 0; start < of_token.size(); ++start) {
      if (of_token[start] == Words::kNull)
        of_no_answer = std::min(of_no_answer.value_or(1), starts[start] * ends[start]);
      if (of_token[start] < 0) continue;
      for (std::size_t end = start;
           end < std::min(of_token.size(), start + kMostTokens) && of_token[end] >= 0; ++end) {
        found.push_back({static_cast<std::size_t>(of_token[start]),
                         static_cast<std::size_t>(of_token[end] - of_token[start] + 1),
                         starts[start] * ends[end]});
      }
    }
    std::ranges::stable_sort(found, std::greater(), &WordSpan::probability);
    for (const WordSpan& span : std::span(found).first(std::min(spans, found.size()))) {
      const auto [place, is_new] =
          places.try_emplace(fold_case(words.text_of(span.first, span.count)), answers.size());
      if (is_new) answers.push_back({span.first, span.count});
      answers[place->second].probability += span.probability;
    }
  });
  if (answers.empty()) return {};
  WordSpan best = std::ranges::max(answers, {}, &WordSpan::probability);
  best.is_unanswered = of_no_answer > best.probability;
  return best;
}

}  // namespace mlrace::heads
