#include "openvino/profiler.hpp"

#include <chrono>
#include <span>
#include <string_view>

namespace mlrace::openvino {

worker::Profile CounterProfiler::record(const std::function<void()>& call) {
  std::map<std::shared_ptr<CompiledModel>, std::vector<worker::OperatorRun>> before;
  for (const auto& [model, runs] : runs_) before[model] = totals_of(runs);
  call();
  worker::Profile profile;
  for (const auto& [model, runs] : runs_) {
    const std::vector<worker::OperatorRun>& earlier = before[model];
    for (std::size_t index = 0; worker::OperatorRun node : totals_of(runs)) {
      // Rounding may make it negative. That stays, so that the errors cancel in a sum.
      if (index < earlier.size()) node.ns -= earlier[index++].ns;
      if (node.ns != 0) profile.operators.push_back(std::move(node));
    }
  }
  return profile;
}

void CounterProfiler::count_run(const std::shared_ptr<CompiledModel>& model,
                                std::shared_ptr<InferRequest> request) {
  Runs& runs = runs_[model];
  runs = {std::move(request), runs.count + 1};
}

std::vector<worker::OperatorRun> CounterProfiler::totals_of(const Runs& runs) const {
  auto counters = api_.get<NodeCounters>(kGetCounters, runs.latest.get());
  std::vector<worker::OperatorRun> totals;
  for (const NodeCounter& node : std::span(counters.nodes, counters.size)) {
    const std::string_view kernel = node.kernel;
    // The nodes that were fused into one follow it, and have no kernel of their own.
    if (kernel.starts_with("undef") && node.mean_us == 0 && !totals.empty()) {
      totals.back().scopes.emplace_back(node.node_name);
      continue;
    }
    const std::chrono::nanoseconds mean = std::chrono::microseconds(node.mean_us);
    totals.push_back({.name = node.node_type,
                      .scopes = {node.node_name},
                      .ns = mean.count() * runs.count,
                      .is_fallback = kernel.starts_with("ref")});
  }
  api_.find(kFreeCounters)(&counters);
  return totals;
}

}  // namespace mlrace::openvino
