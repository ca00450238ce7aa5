#include "serving/prompts.hpp"

#include <algorithm>
#include <set>

namespace mlrace {
namespace {

// With some 500 words to choose from, two prompts in 100 million begin alike.
constexpr int kRandomWords = 3;

}  // namespace

int PromptSource::most_tokens(const Case& spec) const {
  constexpr int kMostForRandomWords = 4 * kRandomWords;
  return slack * spec.seq.value_or(spec.load.shared_prefix) + longest_text + kMostForRandomWords;
}

std::vector<PromptSource::Word> words_of(const std::string& text) {
  std::vector<PromptSource::Word> words;
  for (const std::string& word : split(join(split(text, '\n'), " "), ' '))
    words.push_back({" " + word});
  return words;
}

std::string query_for(const std::string& prompt) {
  constexpr std::size_t kWords = 6;
  Strings words = split(prompt, ' ');
  words.resize(std::min(words.size(), kWords));
  return join(words, " ");
}

PromptWriter::PromptWriter(const PromptSource& source, const Case& spec, std::uint64_t seed)
    : source_(source), spec_(spec), random_(0) {
  constexpr std::size_t kLeastChoices = 100;
  std::set<std::string_view> seen;
  for (int tokens = 1; shortest_.size() < std::min(kLeastChoices, source.prose.size()); ++tokens) {
    for (const auto& word : source.prose) {
      if (word.tokens <= tokens && seen.insert(word.text).second) shortest_.push_back(&word);
    }
    if (tokens > std::ranges::max(source.prose, {}, &PromptSource::Word::tokens).tokens) break;
  }
  add_prose(prefix_, 0,
            spec.load.shared_prefix);  // Before the seed, so that every window has the same.
  random_ = Random(seed);
}

std::string PromptWriter::next() {
  std::string prompt = prefix_;
  int left = spec_.seq.value_or(0) - spec_.load.shared_prefix - source_.added_tokens;
  for (int count = 0; count < kRandomWords && (count == 0 || left > 0 || !spec_.seq); ++count) {
    const auto& word = random_word(left);
    prompt += word.text;
    left -= word.tokens;
  }
  if (source_.texts.empty()) {
    add_prose(prompt, random_.below(source_.prose.size()), left);
    return prompt;
  }
  return prompt + "\n" + source_.texts[random_.below(source_.texts.size())];
}

const PromptSource::Word& PromptWriter::random_word(int room) {
  const auto fitting = static_cast<std::size_t>(
      std::ranges::upper_bound(shortest_, room, {}, &PromptSource::Word::tokens) -
      shortest_.begin());
  return *shortest_[random_.below(fitting > 0 ? fitting : shortest_.size())];
}

void PromptWriter::add_prose(std::string& prompt, std::size_t first_word, int tokens) {
  for (std::size_t index = first_word; tokens > 0; ++index) {
    const PromptSource::Word* word = &source_.prose[index % source_.prose.size()];
    if (word->tokens > tokens) word = &random_word(tokens);
    prompt += word->text;
    tokens -= std::max(word->tokens, 1);
  }
}

}  // namespace mlrace
