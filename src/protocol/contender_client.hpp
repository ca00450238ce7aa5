#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "domain/result.hpp"
#include "formats/tensor_file.hpp"
#include "protocol/launcher.hpp"
#include "protocol/profile.hpp"

namespace mlrace {

/// What mlrace knows of the graph that a worker loads.
struct GraphFacts {
  Settings settings;  ///< What the exporter read back from it, and the runtime cannot tell.
  std::optional<Bytes> bytes;  ///< Of all the files of an export.
  StringMap unoptimized;       ///< The options with which the user's graph runs as it is written.
};

/// How a worker's first calls behave.
struct FirstCalls {
  bool compiles = false;
  bool needs_buckets = false;  ///< Whether it compiles anew for each shape.
  /// Whether they must have the machine alone, as those that pick kernels by timing them.
  bool are_alone = true;
};

/// All that it takes to launch one contender on one model.
struct WorkerSpec {
  Command command;
  std::string adapter;
  std::string mode;
  StringMap options;
  std::optional<std::string> model_dir;
  std::optional<std::string> family;
  std::string config = "{}";  ///< As JSON.
  std::optional<std::string> artifact;
  std::optional<std::string> runtime;
  Path package;  ///< The folder of the runtime's Python package.
  std::optional<std::string> compile_cache;
  std::optional<std::string> profile_dir;  ///< Only in a launch that is profiled.
  std::uint64_t seed = 0;
  bool trust_remote_code = false;
  /// Whether one process may serve several shapes. Not so for the user's code, whose `prepare`
  /// is promised a fresh start.
  bool reusable = true;
  bool may_be_forked = false;  ///< Not so for the user's code, which chooses its own imports.
  GraphFacts graph;
  StringMap versions;  ///< Of a server, which cannot be asked for them.
  /// What else than the stack may be to blame for a wrong output, such as mlrace's export.
  std::optional<std::string> suspect;
  FirstCalls first_calls;
};

/// What a launcher needs to start the worker for a case.
Launch launch_of(const WorkerSpec& worker, const Case& spec);

/// The `load` request of the worker for a case, as JSON.
std::string load_request(const WorkerSpec& worker, const Case& spec);

/// A request that has been sent. It is valid as long as its client.
template <typename Value>
class Pending {
 public:
  explicit Pending(std::function<Value()> read) : read_(std::move(read)) {}

  /// Waits for the reply, which must come before the next request. Throws Failure.
  Value get() const { return read_(); }  // NOLINT(modernize-use-nodiscard): waiting is a use.

 private:
  std::function<Value()> read_;
};

/// The requests to a contender in docs/protocol.md. Each throws Failure.
class ContenderClient {
 public:
  ContenderClient(std::unique_ptr<Connection> connection, WaitOptions waiting);

  /// Returns the versions. A case that the worker's greeting rules out is `unsupported`.
  [[nodiscard]] Pending<StringMap> load(const WorkerSpec& worker, const Case& spec);
  /// Returns the shapes of the inputs that the step feeds. With `batches`, of which `inputs` is the
  /// first, a step is a pass over them all.
  [[nodiscard]] Pending<Shapes> prepare(const Case& spec, const std::optional<Path>& inputs,
                                        const std::vector<Path>& batches = {});
  [[nodiscard]] Pending<std::vector<Call>> step(int calls);
  /// False if the step returned nothing.
  bool write_outputs(const Path& path);
  /// Runs the model on one other batch, untimed.
  void infer(const Path& inputs, const Path& outputs);
  /// Writes the logits of the last `kept` of the tokens in `inputs`, untimed.
  void score(const Path& inputs, std::size_t kept, const Path& outputs);
  /// The modules in the order in which they first run. Only the reference has them.
  std::vector<ModuleWork> outline(Extent extent);
  /// Makes one call under the runtime's profiler, which reports through `file`.
  CallProfile profile(Extent extent, const Path& file);
  /// Writes the outputs of the modules in one pass.
  void watch(const Path& file);
  Settings seal();
  void release();

  /// Whether the greeting or the pending reply has come, or the worker has ended.
  bool has_replied() { return child().has_line(waiting_); }
  [[nodiscard]] Child& child() { return connection_->child(); }

 private:
  template <typename Request, typename Read>
  auto ask(const Request& request, Read read);

  std::unique_ptr<Connection> connection_;
  WaitOptions waiting_;
};

}  // namespace mlrace
