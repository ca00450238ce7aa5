#include "quality/scorer.hpp"

#include <algorithm>

#include "quality/kinds.hpp"
#include "quality/outputs.hpp"
#include "support/error.hpp"

namespace mlrace {

std::vector<bool> Scorer::are_same(const Answers& one, const Answers& other) const {
  std::vector<bool> same(one.size());
  for (std::size_t index = 0; index < one.size(); ++index) same[index] = one[index] == other[index];
  return same;
}

Output Scorer::join_windows(std::vector<Output> windows) const {
  Output whole = std::move(windows.front());
  for (const Output& window : std::span(windows).subspan(1)) {
    whole.shape.at(0) += window.shape.at(0);
    whole.values.insert(whole.values.end(), window.values.begin(), window.values.end());
  }
  return whole;
}

heads::Words words_of(const Example& example) {
  heads::Words words{example.words, example.word_of_token};
  if (example.later.empty()) return words;
  words.window_lengths = {static_cast<std::size_t>(example.length())};
  for (const auto& window : example.later)
    words.window_lengths.push_back(window.front().tensor.elements);
  return words;
}

std::unique_ptr<Scorer> make_scorer(AnswerKind kind, const Encoding& encoding) {
  if (encoding.retrieval) return retrieval_scorer(encoding, kind == AnswerKind::embedding);
  switch (kind) {
    case AnswerKind::one_class:
      return class_scorer(encoding);
    case AnswerKind::classes:
      return multi_label_scorer(encoding);
    case AnswerKind::score:
      return rank_scorer(encoding, 1);
    case AnswerKind::scores:
      return rank_scorer(encoding, encoding.labels.size());
    case AnswerKind::outputs:
      return std::make_unique<OutputScorer>(encoding);
    case AnswerKind::entities:
      return entity_scorer(encoding);
    case AnswerKind::span:
      return span_scorer(encoding);
    case AnswerKind::embedding:
      return neighbour_scorer(encoding);
    case AnswerKind::boxes:
      return box_scorer(encoding);
    case AnswerKind::ctc:
      return ctc_scorer(encoding);
    case AnswerKind::text:
      break;
  }
  return generated_text_scorer(encoding);
}

std::vector<std::size_t> ends_of_blocks(std::size_t answers) {
  constexpr std::size_t kLargestBlock = 500;
  std::vector<std::size_t> ends((answers - 1) / kLargestBlock + 1);
  for (std::size_t block = 0; block < ends.size(); ++block)
    ends[block] = (block + 1) * answers / ends.size();
  return ends;
}

void finish_in_blocks(const Scorer& scorer, Answers& answers, const Detokenizer& detokenize) {
  for (std::size_t first = 0; const std::size_t end : ends_of_blocks(answers.size())) {
    scorer.finish(std::span(answers).subspan(first, end - first), first, detokenize);
    first = end;
  }
}

void require_shape(const Output& output, std::size_t rank, std::optional<std::size_t> width) {
  const Shape& shape = output.shape;
  const bool fits = shape.size() == rank && !output.values.empty() &&
                    (!width || std::cmp_equal(*width, shape.back()));
  if (!fits)
    throw Error("its output for one example is {}, unlike its head's", format_shape(shape));
}

Numbers argmax_by_row(const Output& output) {
  const std::int64_t width = output.shape.back();
  Numbers best;
  for (auto row = output.values.begin(); row != output.values.end(); row += width)
    best.push_back(std::max_element(row, row + width) - row);
  return best;
}

}  // namespace mlrace
