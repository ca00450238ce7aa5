#pragma once

#include <mutex>

#include "common/request.hpp"
#include "openvino/api.hpp"
#include "openvino/profiler.hpp"

namespace mlrace::openvino {

/// A graph that OpenVINO has read, and what it has compiled of it. Several threads may share one.
class Compiler {
 public:
  /// One of the graph's inputs.
  struct Parameter {
    std::string name;
    int type = 0;
  };

  /// `extension` is a library of further operators, if the graph needs one.
  Compiler(const worker::LoadRequest& request, const Path& extension);

  [[nodiscard]] const Api& api() const { return api_; }
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<std::string>& output_names() const { return output_names_; }

  /// The model for these inputs, one for each parameter. Throws Unsupported.
  std::shared_ptr<CompiledModel> compiled_for(const std::vector<worker::Input>& inputs);
  /// As read back from the latest that it compiled.
  [[nodiscard]] Settings settings() const { return settings_; }
  void forget_compiled();
  /// Null unless it was loaded for a profile, on one stream.
  [[nodiscard]] CounterProfiler* profiler() const { return profiler_.get(); }

 private:
  void read_ports();
  void fix_shapes(const std::vector<Shape>& shapes) const;
  std::shared_ptr<CompiledModel> compile(const std::vector<Shape>& shapes);

  Api api_;
  int threads_;
  int streams_;
  worker::Precision precision_;
  bool computes_in_bf16_;
  bool is_static_;
  bool keeps_buckets_;
  bool pins_threads_;
  std::string version_;
  Settings settings_;
  std::shared_ptr<Core> core_;
  std::shared_ptr<Model> model_;
  std::unique_ptr<CounterProfiler> profiler_;
  std::vector<Parameter> parameters_;
  std::vector<std::string> output_names_;

  std::mutex mutex_;
  // By the inputs' shapes, or by none if it takes any. Each holds a copy of the weights.
  std::map<std::vector<Shape>, std::shared_ptr<CompiledModel>> compiled_;
};

}  // namespace mlrace::openvino
