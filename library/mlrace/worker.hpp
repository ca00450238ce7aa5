#pragma once

// For a C++ program that enters a race: implement mlrace::worker::Runtime, call serve, and link
// mlrace::worker. Build it again for each release.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace mlrace {

using Path = std::filesystem::path;
using StringMap = std::map<std::string, std::string>;

using Shape = std::vector<std::int64_t>;
/// The shapes of tensors, by their names.
using Shapes = std::map<std::string, Shape>;

/// A setting as read back from a runtime.
using Setting = std::variant<bool, std::int64_t, double, std::string>;
using Settings = std::map<std::string, Setting>;

/// A tensor whose values belong to someone else.
struct TensorView {
  std::string name;
  std::string dtype;  ///< As safetensors spells it: "F32", "I64".
  Shape shape;
  std::span<const std::byte> data;
};

namespace worker {

/// The size of a step. The task, the precision and the like are in the LoadRequest.
struct Case {
  int batch = 1;
  std::optional<int> seq = 1;  ///< Empty where the model takes no sequence of that length.
  int replicas = 1;
  std::optional<int> new_tokens;  ///< For the task "generate".
};

/// The `load` request of docs/protocol.md. A path that was not given is empty.
struct LoadRequest {
  Path runtime;   ///< The runtime's shared library.
  Path artifact;  ///< The exported graph.
  int threads = 1;
  StringMap options;  ///< From --set.
  std::string precision;
  std::string mode;  ///< The stack's `mode` in the catalogue.
  std::string task = "forward";
  std::string device = "cpu";
  Path model_dir;  ///< The checkpoint.
  std::uint64_t seed = 0;

  [[nodiscard]] std::string option(const std::string& key, const std::string& otherwise) const {
    return options.contains(key) ? options.at(key) : otherwise;
  }
};

/// One of a case's input tensors, with its values.
struct Input {
  std::string name;
  std::string dtype;  ///< "I64" or "F32", unless a graph file or --inputs has another.
  Shape shape;
  std::vector<char> data;

  /// `Value` must be the type that `dtype` names.
  template <typename Value>
  [[nodiscard]] std::span<const Value> values() const {
    return {reinterpret_cast<const Value*>(data.data()), data.size() / sizeof(Value)};
  }
  /// Changes the values to the type that a graph takes. Throws Unsupported.
  void convert_to(const std::string& type);
};

/// Says that the runtime cannot do what is asked. The contender is then `unsupported` in that
/// case, which does not count as a failure.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The input called `name`. Throws Unsupported.
Input& input_named(std::vector<Input>& inputs, const std::string& name);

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

/// In a launch that is profiled, this option holds a folder for the profiler's files.
constexpr const char* kProfileOption = "profile_dir";

/// One runtime with one model loaded. The library speaks the protocol and does the timing. A member
/// may throw Unsupported or std::bad_alloc; any other exception counts as a crash.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// The versions of the runtime's packages, by their names.
  [[nodiscard]] virtual StringMap versions() const = 0;
  /// Tells the size of the case that is about to be prepared.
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
  /// The latest step's outputs, which are compared with the reference's.
  [[nodiscard]] virtual std::vector<TensorView> outputs() const = 0;
  /// The settings that took effect.
  [[nodiscard]] virtual Settings effective() const = 0;
  /// Frees all that belongs to the case.
  virtual void release() = 0;

  /// For a perplexity: the logits at the last `kept` positions of one row of tokens, as F32.
  virtual Input score(std::span<const std::int64_t> /*tokens*/, std::size_t /*kept*/) {
    throw Unsupported("this worker cannot score a text");
  }
  /// For `mlrace explain`. Null if it has none, or was not loaded for it.
  [[nodiscard]] virtual Profiler* profiler() const { return nullptr; }
  /// For the same: all that one pass shows of its modules' outputs.
  virtual std::vector<TensorView> watch() {
    step();
    return outputs();
  }
};

/// Makes the Runtime, with its model loaded.
using Loader = std::function<std::unique_ptr<Runtime>(const LoadRequest&)>;

/// What a worker tells mlrace that it can do. A case that needs more is `unsupported`.
struct Capabilities {
  std::vector<std::string> tasks;  ///< As --task spells them. If there are none, any task is tried.
  bool replicas = false;           ///< Whether it runs as many as Case::replicas asks for.
};

/// Serves the worker protocol until mlrace hangs up. Returns the exit status.
int serve(const Loader& load, const Capabilities& capabilities);
/// The same for a worker that does not say what it can do.
int serve(const Loader& load);

/// Greedy decoding: chooses the likeliest tokens of one generation, and keeps the outputs that
/// mlrace compares.
class Greedy {
 public:
  /// Starts a generation of `new_tokens` for each of `rows` prompts.
  void begin(std::size_t rows, int new_tokens) {
    rows_ = rows;
    length_ = static_cast<std::size_t>(new_tokens);
    tokens_.assign(rows_ * length_, 0);
    first_logits_.clear();
  }

  /// The next token of `row`. Call it for the rows in order, position by position.
  std::int64_t choose(std::size_t row, int position, std::span<const float> logits) {
    if (position == 0) first_logits_.insert(first_logits_.end(), logits.begin(), logits.end());
    const std::int64_t token = likeliest(logits);
    tokens_[row * length_ + static_cast<std::size_t>(position)] = token;
    return token;
  }

  /// The chosen `tokens`, and the `logits` of the first position.
  [[nodiscard]] std::vector<TensorView> outputs() const {
    if (rows_ == 0) return {};
    const auto rows = static_cast<std::int64_t>(rows_);
    const std::int64_t length = std::ssize(tokens_) / rows;
    const std::int64_t vocabulary = std::ssize(first_logits_) / rows;
    return {{"tokens", "I64", {rows, length}, std::as_bytes(std::span(tokens_))},
            {"logits", "F32", {rows, vocabulary}, std::as_bytes(std::span(first_logits_))}};
  }

  /// The place of the first of the largest. std::max_element gives the same, but each of its
  /// comparisons depends on the one before. That takes 7% of a small model's time for a token.
  static std::int64_t likeliest(std::span<const float> logits) {
    auto best = logits.begin();
    for (auto better = best; better != logits.end();) {
      best = better;
      better = std::find_if(best, logits.end(), [top = *best](float logit) { return logit > top; });
    }
    return best - logits.begin();
  }

 private:
  std::size_t rows_ = 0;
  std::size_t length_ = 0;
  std::vector<std::int64_t> tokens_;
  std::vector<float> first_logits_;
};

}  // namespace worker

using Case = worker::Case;

}  // namespace mlrace
