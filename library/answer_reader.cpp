#include "answer_reader.hpp"

#include <cmath>

#include "heads/objects.hpp"
#include "heads/probability.hpp"
#include "heads/transcript.hpp"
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

heads::Words words_of(const Encoded& example) {
  heads::Words words{example.words, example.word_of_token, {}};
  for (const Encoded::Window& window : example.windows)
    words.window_lengths.push_back(static_cast<std::size_t>(window.front().shape.back()));
  return words;
}

Findings entities_of(Logits logits, const Pipeline& rules, const Encoded& example) {
  const heads::Words words = words_of(example);
  std::vector<std::size_t> ends{0};  // In characters.
  for (const std::string& word : example.words)
    ends.push_back(ends.back() + count_characters(word));
  Findings found;
  for (const auto& [entity, probability] :
       heads::find_entities(logits, rules.labels, words, rules.follows_pipelines)) {
    const std::string text = words.text_of(entity.first, entity.last - entity.first + 1);
    const std::size_t end = ends[entity.last + 1];
    found.push_back({entity.type, probability, text, end - count_characters(text), end});
  }
  return found;
}

std::map<std::string, Bundle::Array> parted(const std::vector<float>& row,
                                            const NamedOutputs& outputs) {
  std::map<std::string, Bundle::Array> parts;
  for (auto start = row.begin(); const NamedOutput& output : fit_to_row(outputs, std::ssize(row))) {
    parts[output.name] = {output.shape, {start, start + output.size()}};
    start += output.size();
  }
  return parts;
}

Findings objects_of(Logits rows, std::size_t width, const Pipeline& rules, const Encoded& example) {
  const Strings& labels = rules.labels;
  Findings found;
  for (auto [label, probability, corners] :
       heads::detections_in(rows, width, labels.size(), rules.follows_pipelines)) {
    if (found.size() == rules.image.most_objects) break;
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

AnswerReader::AnswerReader(Pipeline pipeline, const Graphs& graphs) : rules_(std::move(pipeline)) {
  if (rules_.answer == AnswerKind::text)
    decoder_.emplace(graphs.load_processor(Manifest::kDecoder));
}

std::string AnswerReader::detokenize(const std::vector<float>& tokens) const {
  if (!decoder_) throw Error("the bundle has no decoder");
  if (tokens.empty()) return "";
  const std::vector<std::int64_t> ids(tokens.begin(), tokens.end());
  return std::string(trim(run_detokenizer(*decoder_, ids)));
}

Bundle::Array AnswerReader::joined(std::vector<Bundle::Array> windows) const {
  if (windows.size() > 1 && rules_.answer == AnswerKind::text) {
    std::vector<std::vector<std::int64_t>> tokens;
    tokens.reserve(windows.size());
    for (const Bundle::Array& window : windows)
      tokens.emplace_back(window.values.begin(), window.values.end());
    const std::vector<std::int64_t> whole = heads::join_transcripts(tokens, rules_.special_tokens);
    return {{std::ssize(whole)}, {whole.begin(), whole.end()}};
  }
  Bundle::Array whole = std::move(windows.front());
  for (const Bundle::Array& window : std::span(windows).subspan(1)) {
    whole.shape.at(0) += window.shape.at(0);
    whole.values.insert(whole.values.end(), window.values.begin(), window.values.end());
  }
  return whole;
}

double AnswerReader::activated(double logit) const {
  if (rules_.activation == Activation::sigmoid) return heads::sigmoid(logit);
  return rules_.activation == Activation::tanh ? std::tanh(logit) : logit;
}

Bundle::Answer AnswerReader::read(std::vector<Bundle::Array> windows,
                                  const Encoded& example) const {
  Bundle::Array outputs = joined(std::move(windows));
  const std::vector<double> logits(outputs.values.begin(), outputs.values.end());
  const auto width = static_cast<std::size_t>(outputs.shape.back());
  Bundle::Answer answer{.is_truncated = example.is_truncated};
  for (const Encoded::Window& window : example.windows)
    answer.tokens +=
        rules_.reads_text() ? static_cast<std::size_t>(window.front().shape.back()) : 0;
  switch (rules_.answer) {
    case AnswerKind::one_class:
      answer.label = rules_.labels.at(likeliest_in(logits));
      answer.score = rules_.activation == Activation::none
                         ? heads::softmax(logits[likeliest_in(logits)], logits)
                         : activated(logits[likeliest_in(logits)]);
      break;
    case AnswerKind::classes:
      answer.labels = present_classes(logits, rules_.labels);
      break;
    case AnswerKind::score:
      answer.score = activated(logits.at(0));
      break;
    case AnswerKind::scores:
      answer.labels.emplace();
      for (const std::string& label : rules_.labels)
        answer.labels->push_back({label, logits.at(answer.labels->size())});
      break;
    case AnswerKind::outputs:
      if (!rules_.outputs.empty()) answer.named_outputs = parted(outputs.values, rules_.outputs);
      break;
    case AnswerKind::entities:
      answer.entities = entities_of(logits, rules_, example);
      break;
    case AnswerKind::span: {
      const heads::Words words = words_of(example);
      const heads::WordSpan span = rules_.follows_pipelines ? heads::best_span(logits, words)
                                                            : heads::best_span(logits, words, 1);
      answer.text = words.text_of(span.first, span.count);
      answer.is_unanswered = span.is_unanswered;
      answer.score = span.probability;
      break;
    }
    case AnswerKind::embedding:
      answer.embedding = outputs.values;
      break;
    case AnswerKind::boxes:
      answer.objects = objects_of(logits, width, rules_, example);
      break;
    case AnswerKind::ctc:
      answer.text = ctc_text(logits, width, rules_.labels);
      break;
    case AnswerKind::text:
      answer.text = detokenize(outputs.values);
      break;
  }
  answer.outputs = std::move(outputs);
  return answer;
}

}  // namespace mlrace::bundle
