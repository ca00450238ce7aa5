#include <algorithm>

#include "quality/kinds.hpp"
#include "support/words.hpp"

namespace mlrace {
namespace {

// As SQuAD compares answers.
Strings without_articles(const std::string& answer) {
  Strings words = plain_words(answer);
  std::erase_if(
      words, [](const std::string& word) { return word == "a" || word == "an" || word == "the"; });
  return words;
}

// An answer is one text, with an empty one after it if the model would rather give none. A label
// lists all that are right.
class SpanScorer final : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] bool is_by_position() const override { return true; }

  [[nodiscard]] Prediction read(const Output& output, const Example& example) const override {
    require_shape(output, 2, 2);
    const heads::Words words = words_of(example);
    const heads::WordSpan span = heads::best_span(output.values, words);
    Strings answer{words.text_of(span.first, span.count)};
    if (span.is_unanswered) answer.emplace_back();
    return answer;
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    return example.label.value_or(Strings());
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"exact_match"}; }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool are_labels) const override {
    // Only data that has questions without an answer lets the model give none.
    const bool may_decline = are_labels && std::ranges::any_of(truths, [](const Prediction& truth) {
                               return std::get<Strings>(truth).empty();
                             });
    return for_each_pair<Strings>(
        answers, truths, [&](const Strings& answer, const Strings& right) {
          const Strings given = without_articles(may_decline ? answer.back() : answer.front());
          const bool is_right = right.empty()
                                    ? given.empty()
                                    : std::ranges::count(right, given, without_articles) > 0;
          return stats::Tally{is_right ? 1.0 : 0.0};
        });
  }

  [[nodiscard]] std::string show(const Prediction& answer,
                                 const Example& /*example*/) const override {
    return enumerate(std::get<Strings>(answer), "or");
  }
};

}  // namespace

std::unique_ptr<Scorer> span_scorer(const Encoding& encoding) {
  return std::make_unique<SpanScorer>(encoding);
}

}  // namespace mlrace
