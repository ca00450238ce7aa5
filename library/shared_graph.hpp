#pragma once

#include <mutex>

#include "worker/pass.hpp"

namespace mlrace::bundle {

/// A graph at which threads take turns.
class SharedGraph {
 public:
  explicit SharedGraph(std::unique_ptr<worker::Runtime> runtime) : runtime_(std::move(runtime)) {}

  /// Gives `read` the outputs where they lie, before another thread has its turn.
  auto run(std::vector<worker::Input> inputs, const auto& read) const {
    const std::scoped_lock lock(mutex_);
    runtime_->prepare(std::move(inputs));
    runtime_->step();
    return read(runtime_->outputs());
  }

  /// Copies of its outputs.
  std::vector<worker::Input> run(std::vector<worker::Input> inputs) const {
    return run(std::move(inputs), [](const std::vector<TensorView>& outputs) {
      std::vector<worker::Input> copies;
      copies.reserve(outputs.size());
      for (const TensorView& output : outputs)
        copies.push_back(worker::copy_of(output, output.name));
      return copies;
    });
  }

 private:
  mutable std::mutex mutex_;
  std::unique_ptr<worker::Runtime> runtime_;
};

}  // namespace mlrace::bundle
