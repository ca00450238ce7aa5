#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "support/fields.hpp"
#include "support/text.hpp"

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
  /// The most that the drop may be, allowing for the number of contenders that might be taken.
  std::optional<double> drop_bound;
  std::optional<double> same_answers;  ///< The share that are the reference's.
  std::size_t examples = 0;
  /// The first few examples whose answers are not, counted from 1. Nothing of their content is
  /// kept.
  std::vector<std::size_t> changed;

  // Of retrieval, where an example is a query.
  std::optional<double> recall_at_10;
  std::optional<double> mrr;

  // The rest is of a language model. Its `drop` is the relative rise in perplexity, and an example
  // is a token.
  std::optional<double> value_low;
  std::optional<double> value_high;
  std::optional<double> same_low;
  std::optional<double> same_high;
  /// The mean divergence from the reference's distribution, in nats.
  std::optional<double> kl;
  std::optional<double> kl_low;
  std::optional<double> kl_high;

  static constexpr const char* kPerplexity = "perplexity";
  static constexpr const char* kOwn = "metric";  ///< The user's, which need not be a share.
  [[nodiscard]] bool is_of_text() const { return metric == kPerplexity; }

  MLRACE_FIELDS(metric, value, reference, drop, drop_low, drop_high, drop_bound, same_answers,
                examples, changed, recall_at_10, mrr, value_low, value_high, same_low, same_high,
                kl, kl_low, kl_high)
};

inline bool drops_more_than(const Quality& quality, double limit) {
  constexpr double kRounding = 1e-12;
  return quality.drop.value_or(0) > limit + kRounding;
}

/// Whether the examples rule out a drop over the limit.
inline bool is_shown_within(const Quality& quality, double limit) {
  return quality.drop_bound ? *quality.drop_bound <= limit
                            : quality.drop_high.value_or(HUGE_VAL) <= limit;
}

/// The name of a metric where the reference's answers stand in for the labels.
inline std::string without_labels(const std::string& metric) {
  const StringMap names{{"accuracy", "agreement"},
                        {"exact_match", "agreement"},
                        {"f1", "f1_agreement"},
                        {"matched_boxes", "box_agreement"},
                        {"rank_correlation", "rank_agreement"},
                        {"word_error_rate", "changed_words"}};
  return names.contains(metric) ? names.at(metric) : metric;
}

/// What a case made of the user's data.
struct DataUse {
  static constexpr const char* kTraining = "training";  ///< In place of a head.

  std::string head;
  std::string revision;  ///< Changes whenever the data does.
  std::size_t examples = 0;
  bool has_labels = false;
  std::size_t truncated = 0;
  std::size_t calibration = 0;          ///< Further examples, which only calibrate.
  std::size_t batches = 1;              ///< In a timed step.
  std::optional<double> preprocess_ms;  ///< For a batch. It is part of no contender's time.
  std::size_t skipped_files = 0;  ///< Of a folder, since they are of no type that the model reads.

  MLRACE_FIELDS(head, revision, examples, has_labels, truncated, calibration, skipped_files,
                batches, preprocess_ms)
};

/// The text on which a case scored a language model.
struct PassageUse {
  std::optional<std::string> revision;  ///< Of the user's data; empty for mlrace's own text.
  std::size_t windows = 0;
  std::size_t window_tokens = 0;
  bool is_cut_short = false;  ///< Whether the data holds more than mlrace scores.
  /// The precision of the reference, if fp32 did not fit in memory.
  std::optional<std::string> reference_precision;
  /// How the prompt that the samples continue ends, unless it is the user's.
  std::optional<std::string> prompt_end;

  MLRACE_FIELDS(revision, windows, window_tokens, is_cut_short, reference_precision, prompt_end)
};

/// How many of the texts of --inputs a case's one batch holds.
struct TextUse {
  std::size_t used = 0;
  std::size_t given = 0;

  MLRACE_FIELDS(used, given)
};

}  // namespace mlrace
