#pragma once

#include <string>
#include <vector>

#include "mlrace/worker.hpp"

namespace mlrace::worker {

/// A tensor that the runtime may go on to overwrite, as a copy.
inline Input copy_of(const TensorView& view, std::string name) {
  const auto* bytes = reinterpret_cast<const char*>(view.data.data());
  return {std::move(name), view.dtype, view.shape, {bytes, bytes + view.data.size()}};
}

/// A step that passes over several batches of the user's data. A Runtime holds one at a time, so
/// each is given to it anew, outside the time that counts.
class Pass {
 public:
  void add(std::vector<Input> batch) { batches_.push_back(std::move(batch)); }
  [[nodiscard]] bool is_empty() const { return batches_.empty(); }

  /// Calls `timed_step` once the runtime has each batch, and returns a copy of each one's output.
  template <typename Step>
  std::vector<Input> run(Runtime& runtime, Step timed_step) const {
    std::vector<Input> outputs;
    for (const std::vector<Input>& batch : batches_) {
      runtime.drop_outputs();
      runtime.prepare(batch);
      timed_step();
      outputs.push_back(
          copy_of(runtime.outputs().at(0), "batch " + std::to_string(outputs.size())));
    }
    return outputs;
  }

 private:
  std::vector<std::vector<Input>> batches_;
};

}  // namespace mlrace::worker
