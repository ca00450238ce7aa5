#pragma once

#include <array>
#include <map>
#include <string>

#include "serve/batcher.hpp"
#include "support/units.hpp"

namespace mlrace::serve {

/// Counts the responses. Nothing that a request holds goes into it.
class Metrics {
 public:
  void note_response(Code code) { ++responses_[code]; }
  /// From the end of a request that the model has answered, to the start of its response.
  void note_latency(Seconds time);

  /// In Prometheus's text format.
  [[nodiscard]] std::string text(const Batcher::Counts& counts, std::size_t connections) const;

 private:
  static constexpr auto kBounds =
      std::to_array({0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0});

  std::map<Code, std::size_t> responses_;
  std::array<std::size_t, kBounds.size()> within_{};
  std::size_t answered_ = 0;
  Seconds total_{};
};

}  // namespace mlrace::serve
