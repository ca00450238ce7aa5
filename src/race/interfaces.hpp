#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "domain/result.hpp"
#include "support/files.hpp"

namespace mlrace {

// The race sees the world only through these, so tests run it on scripted durations.

/// One contender on one case. While it makes calls, no other Runner works. Anything may throw
/// Failure.
class Runner {
 public:
  struct Start {
    std::optional<Seconds> load_time;
    StringMap versions;
    /// If it was made as a part of the start. Both times are void unless there is a `load_time`.
    std::optional<Call> first_call;
    bool load_overlapped = false;
    bool first_call_overlapped = false;
  };

  struct Calls {
    std::vector<Call> calls;
    Seconds foreign_cpu{};  ///< What other programs took of the same cores meanwhile.
  };

  /// What became of the GPU while it worked.
  struct GpuUse {
    std::optional<Bytes> peak;     ///< Empty unless the driver lists its processes.
    Bytes room = 0;                ///< The peak, or else how much fuller the card got.
    std::optional<Bytes> foreign;  ///< The most that other programs held.
    std::set<std::string> throttled_by;
  };

  virtual ~Runner() = default;

  /// Says that `start` will be called, so that the next start of any runner may overlap with it.
  virtual void expect_start() {}
  /// Readies a worker for the case. After a stop, that is a fresh launch.
  virtual Start start() = 0;
  virtual void stop() = 0;
  /// False before a start, after a stop, and once the worker has given up its memory to another.
  [[nodiscard]] virtual bool is_running() const = 0;

  virtual Calls call(int count) = 0;
  /// A new safetensors file with the latest call's outputs, if it had any.
  virtual std::optional<Path> outputs() = 0;
  /// Ends the warm-up, and returns the settings that took effect.
  virtual Settings seal() = 0;
  /// The most that any of its launches has held during this case.
  [[nodiscard]] virtual std::optional<Bytes> peak_memory() const = 0;

  /// Runs the model on one other batch, untimed, and writes its output.
  virtual void infer(const Path& /*inputs*/, const Path& /*outputs*/) {}
  /// Writes the logits of the last `kept` of some tokens, untimed. What that takes of memory is no
  /// part of the peak.
  virtual void score(const Path& /*inputs*/, std::size_t /*kept*/, const Path& /*outputs*/) {}

  /// Whether it compiles anew for each shape, so that batches must be padded to a few.
  [[nodiscard]] virtual bool needs_buckets() const { return false; }

  /// Whether its first call compiles.
  [[nodiscard]] virtual bool compiles() const { return false; }
  [[nodiscard]] virtual GpuUse gpu_use() const { return {}; }
  /// The card's count of joules, if it keeps one and no other program adds to it.
  [[nodiscard]] virtual std::optional<double> energy() const { return std::nullopt; }
  /// Ends every worker, if others share its card. False if it had the card to itself.
  virtual bool clear_gpu() { return false; }
  /// Ends every worker, wherever it runs.
  virtual void clear_memory() {}
};

/// Measures how good contenders' answers are on the user's data, one contender after another.
class Grader {
 public:
  virtual ~Grader() = default;

  /// Has a runner that has started answer every example. Throws Failure.
  virtual void examine(const std::string& contender, Runner& runner) = 0;
  /// Grades the answers that were last examined, which become the reference's if there are none
  /// and `may_be_reference`. It may start `reference`, unless that is null. Empty if there is
  /// nothing to hold them against.
  virtual std::optional<Quality> grade(const std::string& contender, bool may_be_reference,
                                       Runner* reference) = 0;

  /// Whether it can grade the user's own code, which need not know every request.
  [[nodiscard]] virtual bool grades_users_code() const { return true; }
  /// Whether a contender in fp32 is graded too, beyond its agreement on the timed batches.
  [[nodiscard]] virtual bool grades_fp32() const { return true; }

  /// Shows it the outputs of a contender's timed step.
  virtual void see_outputs(const std::string& /*contender*/, const Path& /*outputs*/) {}
};

/// The time, and whether it passed undisturbed.
class Clock {
 public:
  virtual ~Clock() = default;

  [[nodiscard]] virtual Seconds now() const = 0;
  /// How often the run has been suspended. What was timed across a change is void.
  [[nodiscard]] virtual int suspensions() const = 0;
};

/// How the race stands after a round.
struct RoundReport {
  int round = 0;
  std::size_t racing = 0;
  std::string leader;
  Seconds budget_left{};
};

/// Hears of a race between turns, never during one.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void launching(const std::string& /*contender*/, int /*launch*/) {}
  /// Something other than a contender runs, to check one by; `activity` says what.
  virtual void checking(const std::string& /*activity*/) {}
  virtual void compiling(const std::string& /*contender*/) {}
  virtual void warming_up(const std::string& /*contender*/) {}
  virtual void sampled(const std::string& /*contender*/, std::span<const Sample> /*samples*/) {}
  virtual void round_ended(const RoundReport& /*report*/) {}
};

}  // namespace mlrace
