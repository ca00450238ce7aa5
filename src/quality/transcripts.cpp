#include "heads/transcript.hpp"
#include "quality/class_names.hpp"
#include "quality/kinds.hpp"
#include "support/words.hpp"

namespace mlrace {
namespace {

// An answer is tokens until it is finished, and then one text.
class GeneratedTextScorer : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] Output join_windows(std::vector<Output> windows) const override {
    std::vector<Tokens> tokens;
    tokens.reserve(windows.size());
    for (const Output& window : windows)
      tokens.emplace_back(window.values.begin(), window.values.end());
    const Tokens whole = heads::join_transcripts(tokens, encoding().special_tokens);
    return {{std::ssize(whole)}, {whole.begin(), whole.end()}};
  }

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    return Numbers(output.values.begin(), output.values.end());
  }

  void finish(std::span<Prediction> block, std::size_t /*first*/,
              const Detokenizer& detokenize) const override {
    std::vector<Tokens> tokens;
    for (Prediction& answer : block) tokens.push_back(std::get<Numbers>(std::move(answer)));
    const Strings texts = detokenize(tokens);
    for (std::size_t index = 0; index < block.size(); ++index)
      block[index] = Strings{texts.at(index)};
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    return Strings{only_label(encoding(), example)};
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override {
    return {"word_error_rate", /*is_error=*/true};
  }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool /*are_labels*/) const override {
    return for_each_pair<Strings>(answers, truths, [](const Strings& answer, const Strings& truth) {
      const Strings right = plain_words(truth.front());
      return stats::Tally{static_cast<double>(edit_distance(plain_words(answer.front()), right)),
                          static_cast<double>(right.size())};
    });
  }

  [[nodiscard]] std::string show(const Prediction& answer,
                                 const Example& /*example*/) const override {
    return std::get<Strings>(answer).front();
  }
};

// The model's own tokenizer drops the repeats and the blanks.
class CtcScorer final : public GeneratedTextScorer {
 public:
  using GeneratedTextScorer::GeneratedTextScorer;

  [[nodiscard]] bool is_by_position() const override { return true; }

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 2);
    return argmax_by_row(output);
  }
};

}  // namespace

std::unique_ptr<Scorer> generated_text_scorer(const Encoding& encoding) {
  return std::make_unique<GeneratedTextScorer>(encoding);
}

std::unique_ptr<Scorer> ctc_scorer(const Encoding& encoding) {
  return std::make_unique<CtcScorer>(encoding);
}

}  // namespace mlrace
