#include "serve/metrics.hpp"

namespace mlrace::serve {

void Metrics::note_latency(Seconds time) {
  ++answered_;
  total_ += time;
  for (std::size_t index = 0; index < kBounds.size(); ++index)
    within_.at(index) += time.count() <= kBounds.at(index) ? 1 : 0;
}

std::string Metrics::text(const Batcher::Counts& counts, std::size_t connections) const {
  std::string text = "# TYPE mlrace_responses_total counter\n";
  for (const auto& [code, count] : responses_)
    text +=
        fmt::format("mlrace_responses_total{{code=\"{}\"}} {}\n", static_cast<int>(code), count);
  const auto add = [&](std::string_view name, std::string_view type, std::size_t value) {
    text += fmt::format("# TYPE mlrace_{0} {1}\nmlrace_{0} {2}\n", name, type, value);
  };
  add("examples_total", "counter", counts.examples);
  add("batches_total", "counter", counts.batches);
  add("queued_examples", "gauge", counts.queued);
  add("connections", "gauge", connections);

  constexpr std::string_view kLatency = "mlrace_request_duration_seconds";
  text += fmt::format("# TYPE {} histogram\n", kLatency);
  for (std::size_t index = 0; index < kBounds.size(); ++index)
    text +=
        fmt::format("{}_bucket{{le=\"{}\"}} {}\n", kLatency, kBounds.at(index), within_.at(index));
  return text + fmt::format("{0}_bucket{{le=\"+Inf\"}} {1}\n{0}_sum {2}\n{0}_count {1}\n", kLatency,
                            answered_, total_.count());
}

}  // namespace mlrace::serve
