#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "quality/class_names.hpp"
#include "quality/kinds.hpp"

namespace mlrace {
namespace {

using Scores = std::vector<float>;

// Equal scores share the mean of their ranks.
std::vector<double> ranks_of(const Answers& scores, std::size_t column) {
  const auto score_at = [&](std::size_t index) {
    return std::get<Scores>(scores[index]).at(column);
  };
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, score_at);
  std::vector<double> ranks(scores.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && score_at(order[end]) == score_at(order[first])) ++end;
    for (std::size_t at = first; at < end; ++at)
      ranks[order[at]] = static_cast<double>(first + end - 1) / 2;
  }
  return ranks;
}

// With a mean of 0 and a variance of 1; empty if all are equal.
std::vector<double> standard_ranks(const Answers& scores, std::size_t column) {
  std::vector<double> ranks = ranks_of(scores, column);
  const auto count = static_cast<double>(ranks.size());
  for (double& rank : ranks) rank -= (count - 1) / 2;
  const double deviation =
      std::sqrt(std::inner_product(ranks.begin(), ranks.end(), ranks.begin(), 0.0) / count);
  if (deviation == 0) return {};
  for (double& rank : ranks) rank /= deviation;
  return ranks;
}

class RankScorer final : public Scorer {
 public:
  RankScorer(const Encoding& encoding, std::size_t scores) : Scorer(encoding), scores_(scores) {}

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 1, scores_);
    return Scores(output.values.begin(), output.values.end());
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    const Strings given =
        scores_ == 1 ? Strings{only_label(encoding(), example)} : example.label.value_or(Strings());
    if (given.size() != scores_) {
      throw bad_label(encoding(), example,
                      fmt::format("has {}, and the model gives {}; give a list of so many",
                                  count_of(given.size(), "label"), scores_));
    }
    Scores scores;
    for (const std::string& label : given) scores.push_back(number_in(label, example));
    return scores;
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"rank_correlation"}; }

  // Spearman's coefficient is 1 less half the mean squared difference of the standard ranks.
  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool /*are_labels*/) const override {
    Tallies tallies(answers.size(), {0, static_cast<double>(scores_)});
    for (std::size_t column = 0; column < scores_; ++column) {
      const std::vector<double> ours = standard_ranks(answers, column);
      const std::vector<double> theirs = standard_ranks(truths, column);
      for (std::size_t index = 0; index < tallies.size(); ++index) {
        if (ours.empty() && theirs.empty()) tallies[index].part += 1;
        if (!ours.empty() && !theirs.empty())
          tallies[index].part += 1 - std::pow(ours[index] - theirs[index], 2) / 2;
      }
    }
    return tallies;
  }

  // Among many scores, rounding alone swaps some neighbours.
  [[nodiscard]] std::vector<bool> are_same(const Answers& one,
                                           const Answers& other) const override {
    constexpr double kShareOfRanks = 0.01;
    const double slack = std::max(0.5, kShareOfRanks * static_cast<double>(one.size()));
    std::vector<bool> same(one.size(), true);
    for (std::size_t column = 0; column < scores_; ++column) {
      const std::vector<double> ours = ranks_of(one, column);
      const std::vector<double> theirs = ranks_of(other, column);
      for (std::size_t index = 0; index < same.size(); ++index)
        same[index] = same[index] && std::abs(ours[index] - theirs[index]) <= slack;
    }
    return same;
  }

  [[nodiscard]] std::string show(const Prediction& answer,
                                 const Example& /*example*/) const override {
    return fmt::format("{:.4g}", fmt::join(std::get<Scores>(answer), ", "));
  }

 private:
  [[nodiscard]] float number_in(const std::string& label, const Example& example) const {
    std::string text(trim(label));
    // A comma before three digits may separate thousands, and any other is a decimal one.
    const std::size_t comma = text.find(',');
    if (comma != std::string::npos && text.size() != comma + 4) text[comma] = '.';
    float score = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), score);
    if (error == std::errc() && end == text.data() + text.size() && std::isfinite(score))
      return score;
    throw bad_label(
        encoding(), example,
        fmt::format("has the label '{}', and the model gives a score; use a number such as 0.5",
                    shorten(label, 40)));
  }

  std::size_t scores_;
};

}  // namespace

std::unique_ptr<Scorer> rank_scorer(const Encoding& encoding, std::size_t scores) {
  return std::make_unique<RankScorer>(encoding, scores);
}

}  // namespace mlrace
