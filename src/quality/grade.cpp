#include "quality/grade.hpp"

#include <algorithm>

namespace mlrace {
namespace {

void add_changes(Quality& quality, const std::vector<bool>& same) {
  constexpr std::size_t kMostListed = 20;
  quality.same_answers =
      static_cast<double>(std::ranges::count(same, true)) / static_cast<double>(same.size());
  for (std::size_t index = 0; index < same.size() && quality.changed.size() < kMostListed;
       ++index) {
    if (!same[index]) quality.changed.push_back(index + 1);
  }
}

}  // namespace

Quality grade(const Scorer& scorer, const Answers& answers, Standards standards) {
  const bool has_labels = standards.labels != nullptr;
  const Answers& truths = has_labels ? *standards.labels : *standards.reference;
  const auto [name, is_error] = scorer.metric(has_labels);
  const double flawless = is_error ? 0 : 1;
  const Tallies ours = scorer.tally(answers, truths, has_labels);
  const double value = stats::ratio_of_sums(ours, flawless);
  Quality quality{.metric = has_labels ? std::string(name) : without_labels(std::string(name)),
                  .value = value,
                  .examples = ours.size()};
  if (standards.reference == nullptr) {
    scorer.amend(quality, answers, standards);
    return quality;
  }

  const Tallies theirs = scorer.tally(*standards.reference, truths, has_labels);
  const double reference = stats::ratio_of_sums(theirs, flawless);
  const double drop = is_error ? value - reference : reference - value;
  stats::DifferenceBounds bounds;
  double most = 0;
  if (&answers != standards.reference) {
    const Tallies& more = is_error ? ours : theirs;
    const Tallies& less = is_error ? theirs : ours;
    bounds = stats::paired_difference(more, less);
    most = stats::most_paired_difference(more, less, standards.candidates);
  }
  // Nobody can do better than the answers that stand in for the labels.
  if (!has_labels) bounds.low = std::max(bounds.low, 0.0);
  quality.reference = reference;
  quality.drop = drop;
  quality.drop_low = std::min(bounds.low, drop);
  quality.drop_high = std::max(bounds.high, drop);
  quality.drop_bound = std::max({most, bounds.high, drop});
  add_changes(quality, scorer.are_same(answers, *standards.reference));
  scorer.amend(quality, answers, standards);
  return quality;
}

}  // namespace mlrace
