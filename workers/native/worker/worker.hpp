#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "protocol/tensor_file.hpp"

namespace mlrace::worker {

/// The parts of the `load` request that a native runtime needs.
struct LoadRequest {
  Path runtime;
  Path artifact;
  int threads = 1;
  StringMap options;
  std::string precision;
};

struct Input {
  std::string name;
  std::string dtype;
  Shape shape;
  std::vector<char> data;
};

/// One runtime with one model loaded. The library does the talking and the timing. A Failure that
/// any member throws is reported with its status; any other exception, as a crash.
class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] virtual StringMap versions() const = 0;
  /// Takes the case's inputs, and returns the shapes of those that the model is fed.
  virtual Shapes prepare(std::vector<Input> inputs) = 0;
  /// Frees the latest outputs, before the clock starts.
  virtual void drop_outputs() = 0;
  /// The timed step. It returns once the outputs are ready.
  virtual void step() = 0;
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
