#pragma once

#include "domain/pipeline.hpp"
#include "encoded.hpp"
#include "graphs.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {

/// Reads answers from a whole model's outputs. Several threads may call one at once.
class AnswerReader {
 public:
  AnswerReader(Pipeline pipeline, const Graphs& graphs);

  /// `windows` has the example's own outputs, without what only padding has caused.
  [[nodiscard]] Bundle::Answer read(std::vector<Bundle::Array> windows,
                                    const Encoded& example) const;

 private:
  [[nodiscard]] std::string detokenize(const std::vector<float>& tokens) const;

  [[nodiscard]] Bundle::Array joined(std::vector<Bundle::Array> windows) const;
  [[nodiscard]] double activated(double logit) const;

  Pipeline rules_;
  std::optional<SharedGraph> decoder_;
};

}  // namespace mlrace::bundle
