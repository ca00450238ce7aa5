#include "answer_reader.hpp"

#include "heads/objects.hpp"
#include "heads/probability.hpp"
#include "heads/words.hpp"
#include "support/error.hpp"
#include "text_graphs.hpp"

namespace mlrace::bundle {
namespace {

using Findings = std::vector<Bundle::Finding>;
using Logits = std::span<const double>;

std::size_t likeliest_in(Logits logits) {
  return static_cast<std::size_t>(std::ranges::max_element(logits) - logits.begin());
}

// The likeliest come first. A logit above 0 is a probability above a half.
Findings present_classes(Logits logits, const Strings& labels) {
  Findings found;
  for (std::size_t number = 0; number < logits.size(); ++number) {
    if (logits[number] > 0) found.push_back({labels.at(number), heads::sigmoid(logits[number])});
  }
  std::ranges::stable_sort(found, std::greater(), &Bundle::Finding::score);
  return found;
}

Bundle::Finding words_at(const Encoded& example, std::size_t first, std::size_t count) {
  const std::span words(example.words);
  const std::string spaced = join(words.subspan(first, count), "");
  const std::string text(trim(spaced));
  const std::size_t start = count_characters(join(words.first(first), "")) + spaced.find(text);
  return {.text = text, .start = start, .end = start + count_characters(text)};
}

// An entity's score is the mean of its words'.
Findings entities_of(Logits logits, const Strings& labels, const Encoded& example) {
  const std::vector<heads::Tag> tags =
      heads::tag_words(logits, labels.size(), example.word_of_token, example.words.size());
  Strings names;
  for (const auto [number, probability] : tags)
    names.push_back(probability > 0 ? labels[number] : "O");
  Findings found;
  for (const auto& [type, first, last] : heads::entities_in(names)) {
    Bundle::Finding& entity = found.emplace_back(words_at(example, first, last - first + 1));
    entity.label = type;
    for (std::size_t word = first; word <= last; ++word)
      entity.score += tags[word].probability / static_cast<double>(last - first + 1);
  }
  return found;
}

Findings objects_of(Logits rows, std::size_t width, const Strings& labels, const Encoded& example) {
  Findings found;
  for (auto [label, probability, corners] : heads::detections_in(rows, width, labels.size())) {
    for (std::size_t side = 0; side < corners.size(); ++side)
      corners.at(side) *= example.size.at(side % 2);
    found.push_back({.label = labels[label], .score = probability, .box = corners});
  }
  return found;
}

// A token that repeats counts once. The blank, which parts equal letters, has no text.
std::string ctc_text(Logits rows, std::size_t width, const Strings& vocabulary) {
  std::string text;
  for (std::optional<std::size_t> before; !rows.empty(); rows = rows.subspan(width)) {
    const std::size_t token = likeliest_in(rows.first(width));
    if (token != before) text += vocabulary.at(token);
    before = token;
  }
  return std::string(trim(text));
}

}  // namespace

AnswerReader::AnswerReader(const Pipeline& pipeline, const Graphs& graphs)
    : kind_(pipeline.answer), labels_(pipeline.labels) {
  if (kind_ == AnswerKind::text) decoder_.emplace(graphs.load_processor(Manifest::kDecoder));
}

std::string AnswerReader::detokenize(const std::vector<float>& tokens) const {
  if (!decoder_) throw Error("the bundle has no decoder");
  const std::vector<std::int64_t> ids(tokens.begin(), tokens.end());
  return std::string(trim(run_detokenizer(*decoder_, ids)));
}

Bundle::Answer AnswerReader::read(Bundle::Array outputs, const Encoded& example) const {
  const std::vector<double> logits(outputs.values.begin(), outputs.values.end());
  const auto width = static_cast<std::size_t>(outputs.shape.back());
  Bundle::Answer answer{.is_truncated = example.is_truncated};
  switch (kind_) {
    case AnswerKind::one_class:
      answer.label = labels_.at(likeliest_in(logits));
      answer.score = heads::softmax(logits[likeliest_in(logits)], logits);
      break;
    case AnswerKind::classes:
      answer.labels = present_classes(logits, labels_);
      break;
    case AnswerKind::score:
      answer.score = logits.at(0);
      break;
    case AnswerKind::entities:
      answer.entities = entities_of(logits, labels_, example);
      break;
    case AnswerKind::span: {
      const heads::WordSpan span = heads::best_span(logits, example.word_of_token);
      answer.text = words_at(example, span.first, span.count).text;
      answer.score = span.probability;
      break;
    }
    case AnswerKind::embedding:
      answer.embedding = outputs.values;
      break;
    case AnswerKind::boxes:
      answer.objects = objects_of(logits, width, labels_, example);
      break;
    case AnswerKind::ctc:
      answer.text = ctc_text(logits, width, labels_);
      break;
    case AnswerKind::text:
      answer.text = detokenize(outputs.values);
      break;
  }
  answer.outputs = std::move(outputs);
  return answer;
}

}  // namespace mlrace::bundle
