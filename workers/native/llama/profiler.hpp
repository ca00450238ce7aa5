#pragma once

#include "common/llama_binding.hpp"
#include "mlrace/worker.hpp"

namespace mlrace::llama {

/// Hears of each node that llama.cpp runs, and names it as transformers names its modules.
class NodeProfiler final : public worker::Profiler {
 public:
  [[nodiscard]] const MlraceLlamaObserver* observer() const { return &observer_; }

  worker::Profile record(const std::function<void()>& call) override;

  /// The output of each layer in `call`. They last until the next call.
  std::vector<TensorView> watch(const std::function<void()>& call);

 private:
  static void see(void* self, const MlraceLlamaNode* node);
  std::string scope_of(const MlraceLlamaNode& node);

  MlraceLlamaObserver observer_{see, nullptr};
  std::string layer_;  // The scope of that whose weight was last read.
  std::vector<worker::OperatorRun> operators_;
  bool is_watching_ = false;
  std::vector<std::pair<std::string, std::vector<float>>> outputs_;
};

}  // namespace mlrace::llama
