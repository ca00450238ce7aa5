#pragma once

#include "onnxruntime/values.hpp"

namespace mlrace::ort {

/// A session of ONNX Runtime on the CPU. Any member may throw WorkerError.
class Graph {
 public:
  /// One of the graph's inputs.
  struct Port {
    std::string name;
    int type = kUndefined;  ///< Of its elements, if it is a plain tensor.
    Shape shape;            ///< With -1 for a free extent.
  };

  explicit Graph(const worker::LoadRequest& request);

  [[nodiscard]] StringMap versions() const { return {{"onnxruntime", api_.version()}}; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Port>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<std::string>& output_names() const { return output_names_; }

  [[nodiscard]] const ValueMaker& maker() const { return maker_; }
  [[nodiscard]] ValueReader reader() const { return ValueReader(api_); }

  /// Takes a value for each input, and gives one for each output.
  [[nodiscard]] Values run(const Values& inputs) const;

 private:
  using NameGetter = Function<const Session*, std::size_t, Allocator*, char**>;

  void open_session(const worker::LoadRequest& request);
  [[nodiscard]] std::string name_at(NameGetter getter, std::size_t index) const;

  Api api_;
  Owned<Env> environment_;
  ValueMaker maker_;
  Owned<Session> session_;
  Settings settings_;
  std::vector<Port> inputs_;
  std::vector<std::string> output_names_;
};

}  // namespace mlrace::ort
