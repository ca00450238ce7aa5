#include <algorithm>
#include <cmath>
#include <numeric>

#include "quality/class_names.hpp"
#include "quality/kinds.hpp"
#include "support/words.hpp"

namespace mlrace {
namespace {

using Embedding = std::vector<float>;

// The places in `block` of the `count` nearest to the one at `own`, the nearest first.
Numbers nearest_to(std::size_t own, const std::vector<Embedding>& block, std::size_t count) {
  std::vector<std::pair<float, std::int64_t>> by_distance;
  for (std::size_t other = 0; other < block.size(); ++other) {
    if (other == own) continue;
    const float similarity =
        std::transform_reduce(block[own].begin(), block[own].end(), block[other].begin(), 0.0F);
    by_distance.emplace_back(-similarity, other);
  }
  const auto nearest = std::span(by_distance).first(std::min(count, by_distance.size()));
  std::ranges::partial_sort(by_distance, by_distance.begin() + std::ssize(nearest));
  Numbers places;
  for (const auto& [distance, place] : nearest) places.push_back(place);
  return places;
}

// An embedding is good if it has the right neighbours, so a finished answer is a list of those.
// They are sought within each block of examples, which keeps the cost linear.
class NeighbourScorer final : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 1);
    const std::vector<double>& values = output.values;
    const double norm =
        std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    Embedding unit;
    for (const double value : values)
      unit.push_back(static_cast<float>(norm > 0 ? value / norm : 0));
    return unit;
  }

  void finish(std::span<Prediction> block, std::size_t first,
              const Detokenizer& /*detokenize*/) const override {
    constexpr std::size_t kMostNeighbours = 10;
    constexpr std::size_t kExamplesANeighbour = 5;  // Among too few, all would be neighbours.
    const std::size_t count =
        std::clamp<std::size_t>(block.size() / kExamplesANeighbour, 1, kMostNeighbours);
    std::vector<Embedding> embeddings;
    for (Prediction& answer : block) embeddings.push_back(std::get<Embedding>(std::move(answer)));
    for (std::size_t own = 0; own < block.size(); ++own) {
      Numbers neighbours = nearest_to(own, embeddings, count);
      for (std::int64_t& neighbour : neighbours) neighbour += static_cast<std::int64_t>(first);
      block[own] = std::move(neighbours);
    }
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    return Strings{fold_case(trim(only_label(encoding(), example)))};
  }

  [[nodiscard]] Metric metric(bool has_labels) const override {
    return {has_labels ? "neighbour_accuracy" : "neighbour_overlap"};
  }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool are_labels) const override {
    Tallies tallies;
    for (std::size_t own = 0; own < answers.size(); ++own) {
      const auto& neighbours = std::get<Numbers>(answers[own]);
      const auto right = std::ranges::count_if(neighbours, [&](std::int64_t neighbour) {
        return are_labels ? truths[static_cast<std::size_t>(neighbour)] == truths[own]
                          : contains(std::get<Numbers>(truths[own]), neighbour);
      });
      tallies.push_back({static_cast<double>(right), static_cast<double>(neighbours.size())});
    }
    return tallies;
  }

  [[nodiscard]] std::vector<bool> are_same(const Answers& one,
                                           const Answers& other) const override {
    return for_each_pair<Numbers>(one, other, [](const Numbers& ours, const Numbers& theirs) {
      return ours.empty() || ours.front() == theirs.front();
    });
  }

  [[nodiscard]] std::optional<std::string_view> unreadable_answer() const override {
    return "nearest neighbour";
  }

  [[nodiscard]] std::string show(const Prediction& answer,
                                 const Example& /*example*/) const override {
    if (const auto* label = std::get_if<Strings>(&answer)) return label->front();
    return fmt::format("nearest to example {}", std::get<Numbers>(answer).at(0) + 1);
  }
};

}  // namespace

std::unique_ptr<Scorer> neighbour_scorer(const Encoding& encoding) {
  return std::make_unique<NeighbourScorer>(encoding);
}

}  // namespace mlrace
