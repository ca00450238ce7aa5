#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "domain/result.hpp"
#include "formats/tensor_file.hpp"

namespace mlrace::worker {

/// The `load` request of docs/protocol.md. A path that was not given is empty.
struct LoadRequest {
  Path runtime;
  Path artifact;
  int threads = 1;
  StringMap options;
  std::string precision;
  std::string mode;
  std::string task = "forward";
  std::string device = "cpu";
  Path model_dir;
  std::uint64_t seed = 0;

  [[nodiscard]] std::string option(const std::string& key, const std::string& otherwise) const {
    return options.contains(key) ? options.at(key) : otherwise;
  }
};

struct Input {
  std::string name;
  std::string dtype;  ///< "I64" or "F32", as mlrace makes them.
  Shape shape;
  std::vector<char> data;

  template <typename Value>
  [[nodiscard]] std::span<const Value> values() const {
    return {reinterpret_cast<const Value*>(data.data()), data.size() / sizeof(Value)};
  }
  /// Changes the values to the type that a graph takes. Throws Unsupported.
  void convert_to(const std::string& type);
};

/// Costs the contender its row as `unsupported`, which is no failure.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input called `name`. Throws Unsupported.
Input& input_named(std::vector<Input>& inputs, const std::string& name);

/// One runtime with one model loaded. The library does the talking and the timing. A member may
/// throw Unsupported or std::bad_alloc; any other exception counts as a crash.
class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] virtual StringMap versions() const = 0;
  /// Tells the `batch`, `seq` and `new_tokens` of the case that is about to be prepared.
  virtual void begin_case(const Case& /*spec*/) {}
  /// Takes the case's inputs, in the order of the model's parameters, and returns the shapes of
  /// those that the model is fed.
  virtual Shapes prepare(std::vector<Input> inputs) = 0;
  /// Frees the latest outputs, before the clock starts.
  virtual void drop_outputs() = 0;
  /// The timed step. It returns once the outputs are ready.
  virtual void step() = 0;
  /// The timed step of the task "generate".
  virtual void generate(int /*new_tokens*/) { throw Unsupported("this worker does not generate"); }
  [[nodiscard]] virtual std::vector<TensorView> outputs() const = 0;
  /// The settings that took effect.
  [[nodiscard]] virtual Settings effective() const = 0;
  /// Frees all that belongs to the case.
  virtual void release() = 0;
};

using Loader = std::function<std::unique_ptr<Runtime>(const LoadRequest&)>;

/// Serves the worker protocol until mlrace hangs up. Returns the exit status.
int serve(const Loader& load);

}  // namespace mlrace::worker
