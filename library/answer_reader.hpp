#pragma once

#include "encoded.hpp"
#include "pipeline.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {

/// Reads answers from a whole model's outputs. Several threads may call one at once.
class AnswerReader {
 public:
  explicit AnswerReader(const Pipeline& pipeline);

  /// `outputs` are the example's own, without what only padding has caused.
  [[nodiscard]] Bundle::Answer read(Bundle::Array outputs, const Encoded& example) const;

 private:
  [[nodiscard]] std::string detokenize(const std::vector<float>& tokens) const;

  AnswerKind kind_;
  Strings labels_;
  std::optional<SharedGraph> decoder_;
};

}  // namespace mlrace::bundle
