#pragma once

#include <span>

namespace mlrace::stats {

/// One example's part in a metric that is a ratio of two sums: its hit out of 1 in an accuracy, or
/// its errors out of its words in a word error rate.
struct Tally {
  double part = 0;
  double whole = 1;
};

/// The metric; `if_empty` where nothing counts towards the whole.
double ratio_of_sums(std::span<const Tally> tallies, double if_empty);

/// A 95% interval.
struct DifferenceBounds {
  double low = 0;
  double high = 0;
};

/// For the metric of `one` less that of `other`, which were taken on the same examples.
///
/// It is the delta method, after adding one example that only the first gets right and one that
/// only the second does. Without those, a few examples with no difference would seem to prove that
/// there is none. For an accuracy, this is the interval of Bonett and Price (2012).
DifferenceBounds paired_difference(std::span<const Tally> one, std::span<const Tally> other);

/// What that difference is at most. The bound is too low for any of so many `candidates` in at most
/// 2.5% of all samples, so it also holds for one that was picked for its result.
///
/// It is Wilson's score bound, with Bonferroni's correction. A difference over the observed one is
/// taken to come from examples that are wholly lost, which are the easiest for a sample to miss.
double most_paired_difference(std::span<const Tally> one, std::span<const Tally> other,
                              std::size_t candidates);

/// The same bound where no example differs, which is the least that so many can show.
double least_provable_difference(std::size_t examples, std::size_t candidates);

/// How many examples without a difference bring that bound down to `limit`.
double examples_to_prove(double limit, std::size_t candidates);

}  // namespace mlrace::stats
