#pragma once

#include "domain/pipeline.hpp"
#include "encoded.hpp"
#include "graphs.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {

/// Reads answers from a whole model's outputs. Several threads may call one at once.
class AnswerReader {
 public:
  AnswerReader(const Pipeline& pipeline, const Graphs& graphs);

  /// `outputs` are the example's own, without what only padding has caused.
  [[nodiscard]] Bundle::Answer read(Bundle::Array outputs, const Encoded& example) const;

 private:
  [[nodiscard]] std::string detokenize(const std::vector<float>& tokens) const;

  AnswerKind kind_;
  Strings labels_;
  std::optional<SharedGraph> decoder_;
};

}  // namespace mlrace::bundle
