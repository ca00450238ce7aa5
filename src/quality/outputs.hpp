#pragma once

#include <optional>
#include <vector>

#include "quality/scorer.hpp"

namespace mlrace {

/// For a model whose outputs only its user can read. An answer is all of its values.
///
/// Without labels, it is judged by how far its worst output moves. Labels are the classes of the
/// one output that can hold them, and the others must then move no further than the limit.
class OutputScorer : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] Prediction read(const Output& output, const Example& example) const override;
  [[nodiscard]] Prediction label_of(const Example& example) const override;
  [[nodiscard]] Metric metric(bool has_labels) const override;
  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool are_labels) const override;
  [[nodiscard]] std::vector<bool> are_same(const Answers& one, const Answers& other) const override;
  void amend(Quality& quality, const Answers& answers, const Standards& standards) const override;
  [[nodiscard]] std::string show(const Prediction& answer, const Example& example) const override;

 protected:
  /// The values of each output.
  [[nodiscard]] std::vector<std::span<const float>> parts_of(const Prediction& answer) const;

 private:
  [[nodiscard]] std::optional<std::size_t> output_of_classes() const;
  [[nodiscard]] std::vector<double> errors(const Answers& answers, const Answers& reference,
                                           std::optional<std::size_t> but = {}) const;
};

}  // namespace mlrace
