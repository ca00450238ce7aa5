#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "race/gpu_meter.hpp"
#include "race/interfaces.hpp"
#include "race/start_queue.hpp"
#include "race/stopwatch.hpp"
#include "race/worker_pool.hpp"

namespace mlrace {

/// A name for a file of outputs.
Path unused_file_in(const Path& folder);

/// The real Clock.
class SystemClock final : public Clock {
 public:
  [[nodiscard]] Seconds now() const override;
  [[nodiscard]] int suspensions() const override;
};

/// The batches of the user's data that a step passes over, padded in one way.
struct TimedPass {
  std::vector<Path> batches;
  /// Rewrites the file of a step's outputs so that the padding does not show. Throws Error.
  std::function<void(const Path&)> strip_padding;
};

/// What all the runners of one case share.
struct CaseResources {
  WorkerPool& pool;
  std::vector<int> cpus;
  std::optional<Path> inputs;
  Path scratch;  ///< A folder for outputs.
  /// One for each replica; the first is metered. Unless the driver lists the workers, the pool must
  /// be empty when such a case begins.
  std::span<const Card> cards;
  StartQueue* starts = nullptr;  ///< Without one, every worker starts alone.
  /// With the user's data, it gives the pass for a worker that needs buckets, or for any other.
  std::function<const TimedPass&(bool needs_buckets)> pass_for;
  /// Otherwise, it rewrites the file of a step's outputs as they are to be compared. Throws Error.
  std::function<void(const Path&)> rewrite_outputs;
};

/// A Runner backed by a worker process. It takes over the pool's worker of the same name, if one
/// is left from an earlier shape, so the pool must be emptied when anything but the shape changes.
class ProcessRunner final : public Runner, private StagedStart {
 public:
  ProcessRunner(std::string name, WorkerSpec worker, Case spec, const CaseResources& resources);

  void expect_start() override;
  Start start() override;
  void stop() override;
  [[nodiscard]] bool is_running() const override;
  Calls call(int count) override;
  std::optional<Path> outputs() override;
  Settings seal() override;
  void infer(const Path& inputs, const Path& outputs) override;
  void score(const Path& inputs, std::size_t kept, const Path& outputs) override;
  [[nodiscard]] bool needs_buckets() const override { return worker_.first_calls.needs_buckets; }
  [[nodiscard]] bool compiles() const override { return worker_.first_calls.compiles; }
  [[nodiscard]] std::optional<Bytes> peak_memory() const override { return peak_; }
  [[nodiscard]] GpuUse gpu_use() const override { return meter_ ? meter_->use() : GpuUse{}; }
  [[nodiscard]] std::optional<double> energy() const override;
  bool clear_gpu() override;
  void clear_memory() override { resources_.pool.end_all(); }

  /// For the requests that no race makes. It must be running.
  ContenderClient& client() { return resources_.pool.activate(name_).client; }

 private:
  [[nodiscard]] const std::string& worker_name() const override { return name_; }
  [[nodiscard]] std::string_view activity() const override;
  bool can_begin() override;
  void begin() override;
  bool advance() override;
  void note_overlap() override;
  void hold(const Failure& failure) override { held_failure_ = failure; }

  [[nodiscard]] std::vector<Path> batches() const;
  [[nodiscard]] std::optional<Path> inputs() const;
  bool can_reuse();
  [[nodiscard]] Launch next_launch() const;
  void launch();
  void ask_to_load(LiveWorker& live, const Stopwatch& stopwatch,
                   std::optional<Seconds> import_time);
  void ask_to_prepare(LiveWorker& live);
  void ask_for_first_call(LiveWorker& live);
  void check_shapes(const Shapes& fed) const;
  void note_memory(LiveWorker& live);

  std::string name_;
  WorkerSpec worker_;
  Case spec_;
  const CaseResources& resources_;
  SystemClock clock_;

  enum class Stage { stopped, loading, preparing, first_call, started, running };
  Stage stage_ = Stage::stopped;  // `started` is ready, but not yet handed to the race.
  bool is_queued_ = false;
  bool is_reused_ = false;
  std::set<int> timed_series_;  // A launch that confirms a gap must be of another.
  std::function<void()> on_reply_;
  Start start_;
  std::optional<Failure> held_failure_;

  std::optional<Bytes> peak_;
  bool has_scored_ = false;  // Since its start. Its peak then tells of that, and not of the case.
  std::optional<GpuMeter> meter_;
};

}  // namespace mlrace
