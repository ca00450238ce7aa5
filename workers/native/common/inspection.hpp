#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mlrace/worker.hpp"

// What `mlrace explain` needs of a runtime, and the installed interface lacks.
namespace mlrace::worker {

/// In a launch that is profiled, this option holds a folder for the profiler's files.
constexpr const char* kProfileOption = "profile_dir";

/// One run of a kernel, as in docs/protocol.md.
struct OperatorRun {
  std::string name;
  std::vector<std::string> scopes;
  std::optional<std::int64_t> start_ns;
  std::int64_t ns = 0;
  bool is_fallback = false;
};

/// What a Profiler saw.
struct Profile {
  std::vector<OperatorRun> operators;
  /// The runtime's own account, where the caller's clock would count the writing of files.
  std::optional<std::int64_t> wall_ns;
};

/// A runtime's own means of timing its operators.
class Profiler {
 public:
  virtual ~Profiler() = default;

  virtual Profile record(const std::function<void()>& call) = 0;
};

/// A Runtime that answers the requests `profile` and `watch`.
class InspectedRuntime : public Runtime {
 public:
  /// Null if it has none, or was not loaded for it.
  [[nodiscard]] virtual Profiler* profiler() const = 0;

  /// All that one pass shows of its modules' outputs.
  virtual std::vector<TensorView> watch() {
    step();
    return outputs();
  }
};

}  // namespace mlrace::worker
