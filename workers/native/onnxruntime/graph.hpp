#pragma once

#include "mlrace/worker.hpp"
#include "onnxruntime/api.hpp"

namespace mlrace::ort {

using Values = std::vector<Owned<Value>>;

/// A session of ONNX Runtime on the CPU. Any member may throw WorkerError.
class Graph {
 public:
  /// One of the graph's inputs.
  struct Port {
    std::string name;
    int type = 0;  ///< A code of kTypes.
    Shape shape;   ///< With -1 for a free extent.
  };

  explicit Graph(const worker::LoadRequest& request);

  [[nodiscard]] StringMap versions() const { return {{"onnxruntime", api_.version()}}; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Port>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<std::string>& output_names() const { return output_names_; }

  /// Converts `input` to the port's type. The value uses its data in place.
  [[nodiscard]] Owned<Value> wrap(worker::Input& input, const Port& port) const;
  /// Takes a value for each input, and gives one for each output.
  [[nodiscard]] Values run(const Values& inputs) const;
  /// The value's data, which last as long as it does.
  [[nodiscard]] TensorView view(const Owned<Value>& value, const std::string& name) const;

 private:
  using NameGetter = Function<const Session*, std::size_t, Allocator*, char**>;

  void open_session(const worker::LoadRequest& request);
  [[nodiscard]] Shape shape_of(const TensorTypeAndShapeInfo* info) const;
  [[nodiscard]] std::string name_at(NameGetter getter, std::size_t index) const;

  Api api_;
  Owned<Env> environment_;
  Owned<MemoryInfo> memory_;
  Owned<Session> session_;
  Settings settings_;
  std::vector<Port> inputs_;
  std::vector<std::string> output_names_;
};

}  // namespace mlrace::ort
