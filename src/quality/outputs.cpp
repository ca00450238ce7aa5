#include "quality/outputs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "quality/class_names.hpp"
#include "stats/describe.hpp"

namespace mlrace {

Prediction OutputScorer::read(const Output& output, const Example& /*example*/) const {
  return std::vector<float>(output.values.begin(), output.values.end());
}

std::vector<std::span<const float>> OutputScorer::parts_of(const Prediction& answer) const {
  std::span rest(std::get<std::vector<float>>(answer));
  if (encoding().outputs.empty()) return {rest};
  std::vector<std::span<const float>> parts;
  for (const NamedOutput& output : fit_to_row(encoding().outputs, std::ssize(rest))) {
    parts.push_back(rest.first(static_cast<std::size_t>(output.size())));
    rest = rest.subspan(parts.back().size());
  }
  return parts;
}

// The one that is named "logits", or else the only one that has a row of several values.
std::optional<std::size_t> OutputScorer::output_of_classes() const {
  const NamedOutputs& outputs = encoding().outputs;
  std::vector<std::size_t> rows;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (outputs[index].shape.size() != 1 || outputs[index].size() < 2) continue;
    if (outputs[index].name == "logits") return index;
    rows.push_back(index);
  }
  return rows.size() == 1 ? std::optional(rows.front()) : std::nullopt;
}

Prediction OutputScorer::label_of(const Example& example) const {
  const Strings label = example.label.value_or(Strings());
  const auto number = label.size() == 1 ? parse_integer(trim(label.front())) : std::nullopt;
  const auto output = output_of_classes();
  if (output && number && *number >= 0 && *number < encoding().outputs[*output].size())
    return Numbers{*number};
  throw bad_label(encoding(), example,
                  "has a label that is no class of one of the model's outputs; say with --metric "
                  "how to judge them");
}

Metric OutputScorer::metric(bool has_labels) const {
  return has_labels ? Metric{"accuracy"} : Metric{"output_error", /*is_error=*/true};
}

// For each example, how far its worst output has moved, over how much that output varies among the
// examples. So neither its unit nor its offset can hide a change. It is at most 1.
std::vector<double> OutputScorer::errors(const Answers& answers, const Answers& reference,
                                         std::optional<std::size_t> but) const {
  constexpr double kLeastSpread = 1e-3;  // Of its size, for an output that hardly varies.
  const auto mean_square = [](std::span<const float> one, std::span<const float> other) {
    double sum = 0;
    for (std::size_t at = 0; at < one.size(); ++at)
      sum += std::pow(one[at] - (at < other.size() ? other[at] : 0.0F), 2);
    return sum / static_cast<double>(std::max<std::size_t>(one.size(), 1));
  };
  const std::size_t count = reference.size();
  std::vector<double> worst(count);
  for (std::size_t output = 0; output < parts_of(reference.front()).size(); ++output) {
    if (output == but) continue;
    const auto part = [&](const Answers& all, std::size_t index) {
      return parts_of(all[index % count])[output];
    };
    // Half the squared distance between two examples estimates the variance.
    double variance = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const auto own = part(reference, index);
      variance += (mean_square(own, part(reference, index + count / 2)) / 2 +
                   kLeastSpread * kLeastSpread * mean_square(own, {})) /
                  static_cast<double>(count);
    }
    for (std::size_t index = 0; index < count; ++index) {
      const double moved = mean_square(part(answers, index), part(reference, index));
      if (moved > 0)
        worst[index] = std::max(worst[index], std::min(1.0, std::sqrt(moved / variance)));
    }
  }
  return worst;
}

Tallies OutputScorer::tally(const Answers& answers, const Answers& truths, bool are_labels) const {
  Tallies tallies;
  if (!are_labels) {
    for (const double error : errors(answers, truths)) tallies.push_back({error});
    return tallies;
  }
  for (const Prediction& answer : answers) {
    const auto logits = parts_of(answer).at(output_of_classes().value_or(0));
    const Numbers best{std::ranges::max_element(logits) - logits.begin()};
    tallies.push_back({best == std::get<Numbers>(truths[tallies.size()]) ? 1.0 : 0.0});
  }
  return tallies;
}

std::vector<bool> OutputScorer::are_same(const Answers& one, const Answers& other) const {
  constexpr double kUnnoticed = 0.01;
  std::vector<bool> same;
  for (const double error : errors(one, other)) same.push_back(error <= kUnnoticed);
  return same;
}

void OutputScorer::amend(Quality& quality, const Answers& answers,
                         const Standards& standards) const {
  if (standards.labels == nullptr || standards.reference == nullptr) return;
  const double moved = stats::mean(errors(answers, *standards.reference, output_of_classes()));
  for (auto* figure : {&quality.drop, &quality.drop_high, &quality.drop_bound})
    *figure = std::max(figure->value_or(0), moved);
}

std::string OutputScorer::show(const Prediction& answer, const Example& /*example*/) const {
  constexpr std::size_t kMostShown = 6;
  if (const auto* label = std::get_if<Numbers>(&answer)) return std::to_string(label->front());
  if (const auto* label = std::get_if<Strings>(&answer)) return join(*label, ", ");
  const std::span values(std::get<std::vector<float>>(answer));
  return fmt::format("{:.4g}", fmt::join(values.first(std::min(kMostShown, values.size())), ", "));
}

}  // namespace mlrace
