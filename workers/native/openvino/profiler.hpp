#pragma once

#include <map>

#include "mlrace/worker.hpp"
#include "openvino/api.hpp"

namespace mlrace::openvino {

/// Reads OpenVINO's performance counters. Each holds only its node's mean over all runs so far, in
/// whole microseconds, so a call's time is the change in the mean times the number of runs.
class CounterProfiler final : public worker::Profiler {
 public:
  explicit CounterProfiler(const Api& api) : api_(api) {}

  worker::Profile record(const std::function<void()>& call) override;

  /// Call it after every run.
  void count_run(const std::shared_ptr<CompiledModel>& model,
                 std::shared_ptr<InferRequest> request);

 private:
  struct Runs {
    std::shared_ptr<InferRequest> latest;
    std::int64_t count = 0;
  };

  [[nodiscard]] std::vector<worker::OperatorRun> totals_of(const Runs& runs) const;

  const Api& api_;
  std::map<std::shared_ptr<CompiledModel>, Runs> runs_;
};

}  // namespace mlrace::openvino
