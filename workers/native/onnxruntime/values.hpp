#pragma once

#include <deque>

#include "mlrace/worker.hpp"
#include "onnxruntime/api.hpp"

// Safetensors has only plain tensors, so the runtime's other values travel as those. A string is a
// row of bytes, padded with zeros. A sequence or a map NAME is the tensors NAME[0], NAME[1] and so
// on. A type of 8 bits or fewer is its bit pattern, as U8.
namespace mlrace::ort {

using Values = std::vector<Owned<Value>>;

/// The extents that `info` describes, with -1 for a free one.
Shape shape_of(const Api& api, const TensorTypeAndShapeInfo* info);

/// Makes the runtime's values out of a case's inputs. Any member may throw WorkerError.
class ValueMaker {
 public:
  explicit ValueMaker(const Api& api);

  /// Converts `input` to `type`, a code of the runtime's, unless that is kUndefined. The value
  /// uses its data in place.
  [[nodiscard]] Owned<Value> tensor(worker::Input& input, int type) const;
  [[nodiscard]] Owned<Value> sequence(const Values& elements) const;

 private:
  [[nodiscard]] Owned<Value> strings(const worker::Input& input) const;

  const Api& api_;
  Owned<MemoryInfo> memory_;
};

/// Shows values as tensors, which last as long as both it and the values do.
class ValueReader {
 public:
  explicit ValueReader(const Api& api) : api_(api) {}

  /// The tensors in `value`, of which there may be none. Throws WorkerError.
  std::vector<TensorView> read(const Owned<Value>& value, const std::string& name);

 private:
  TensorView read_tensor(Value* value, const std::string& name);
  TensorView read_strings(const Value* value, const std::string& name, Shape shape,
                          std::size_t count);

  const Api& api_;
  Values parts_;
  std::deque<std::string> texts_;
};

}  // namespace mlrace::ort
