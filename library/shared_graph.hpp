#pragma once

#include <mutex>

#include "worker/pass.hpp"

namespace mlrace::bundle {

/// A graph at which threads take turns.
class SharedGraph {
 public:
  explicit SharedGraph(std::unique_ptr<worker::Runtime> runtime) : runtime_(std::move(runtime)) {}

  /// Copies of its outputs.
  std::vector<worker::Input> run(std::vector<worker::Input> inputs) const {
    const std::scoped_lock lock(mutex_);
    runtime_->prepare(std::move(inputs));
    runtime_->step();
    std::vector<worker::Input> outputs;
    for (const TensorView& output : runtime_->outputs())
      outputs.push_back(worker::copy_of(output, output.name));
    return outputs;
  }

 private:
  mutable std::mutex mutex_;
  std::unique_ptr<worker::Runtime> runtime_;
};

}  // namespace mlrace::bundle
