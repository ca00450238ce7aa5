#pragma once

#include "onnxruntime/profiler.hpp"
#include "onnxruntime/providers.hpp"
#include "onnxruntime/values.hpp"

namespace mlrace::ort {

/// A session of ONNX Runtime. Any member may throw WorkerError.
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

  [[nodiscard]] worker::Profiler* profiler() const { return profiler_.get(); }
  [[nodiscard]] const ValueMaker& maker() const { return maker_; }
  [[nodiscard]] ValueReader reader() const { return ValueReader(api_); }

  /// Takes a value for each input, and gives one for each output.
  [[nodiscard]] Values run(const Values& inputs) const;

  /// The same, but those outputs are not copied to the host for which `stays_on_device` holds.
  [[nodiscard]] Values run_bound(const Values& inputs,
                                 const std::vector<bool>& stays_on_device) const;

 private:
  using NameGetter = Function<const Session*, std::size_t, Allocator*, char**>;

  void open_session(const worker::LoadRequest& request);
  [[nodiscard]] Owned<RunOptions> options_for_run() const {
    return profiler_ ? profiler_->options_for_run() : nullptr;
  }
  [[nodiscard]] std::string name_at(NameGetter getter, std::size_t index) const;

  Provider provider_;
  Api api_;
  Owned<Env> environment_;
  ValueMaker maker_;
  Owned<Session> session_;
  Owned<MemoryInfo> host_;
  Owned<MemoryInfo> device_;
  std::unique_ptr<RunProfiler> profiler_;
  Settings settings_;
  std::vector<Port> inputs_;
  std::vector<std::string> output_names_;
};

}  // namespace mlrace::ort
