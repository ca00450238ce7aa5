#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace mlrace {

/// How good a contender's answers are on the user's data. Without labels, the reference's answers
/// stand in for them. Without a reference, only `value` is known.
struct Quality {
  std::string metric;  ///< Such as "accuracy".
  std::optional<double> value;
  std::optional<double> reference;
  /// How much worse `value` is than `reference`, with its paired 95% interval.
  std::optional<double> drop;
  std::optional<double> drop_low;
  std::optional<double> drop_high;
  std::optional<double> same_answers;  ///< The share that are the reference's.
  std::size_t examples = 0;
  /// The first few examples whose answers are not, counted from 1. Nothing of their content is
  /// kept.
  std::vector<std::size_t> changed;
};

inline bool drops_more_than(const Quality& quality, double limit) {
  constexpr double kRounding = 1e-12;
  return quality.drop.value_or(0) > limit + kRounding;
}

/// What a case made of the user's data.
struct DataUse {
  std::string head;
  std::string revision;  ///< Changes whenever the data does.
  std::size_t examples = 0;
  bool has_labels = false;
  std::size_t truncated = 0;
  std::size_t calibration = 0;          ///< Further examples, which only calibrate.
  std::size_t batches = 1;              ///< In a timed step.
  std::optional<double> preprocess_ms;  ///< For a batch. It is part of no contender's time.
};

/// How many of the texts of --inputs a case's one batch holds.
struct TextUse {
  std::size_t used = 0;
  std::size_t given = 0;
};

}  // namespace mlrace
