#pragma once

#include "mlrace/worker.hpp"
#include "onnxruntime/api.hpp"

namespace mlrace::ort {

/// Has ONNX Runtime write a trace of each run, and reads those.
class RunProfiler final : public worker::Profiler {
 public:
  RunProfiler(const Api& api, const Path& folder) : api_(api), folder_(folder / "runs") {}

  worker::Profile record(const std::function<void()>& call) override;

  /// The options for the next run; null unless it is to be profiled.
  Owned<RunOptions> options_for_run();

 private:
  const Api& api_;
  Path folder_;
  std::optional<int> runs_;  // Only while it records.
};

}  // namespace mlrace::ort
