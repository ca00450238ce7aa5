#pragma once

#include <chrono>
#include <list>
#include <optional>
#include <string>

#include "protocol/contender_client.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// A worker process that has been launched, and what is known of it.
struct LiveWorker {
  LiveWorker(std::string name, std::unique_ptr<Connection> connection, WaitOptions waiting)
      : name(std::move(name)), client(std::move(connection), std::move(waiting)) {}

  std::string name;
  ContenderClient client;
  MemoryUse memory;  ///< As last measured.

  StringMap versions;
  std::optional<Seconds> load_time;
  bool load_overlapped = false;
  MemoryUse memory_after_load;
  int series = 0;

  /// What it held after its first case on a GPU. Any case loads the GPU's libraries, which stay.
  struct AtRest {
    Bytes heap = 0;
    Bytes on_card = 0;
  };
  std::optional<AtRest> at_rest;
  std::int64_t first_tokens = 0;  ///< Of the case that it was launched for.
};

/// The live workers. It lets one of them run at a time, and keeps them within the memory limit: by
/// ending paused ones, least recently used first, and failing the running one only if it is too
/// large by itself.
class WorkerPool {
 public:
  WorkerPool(Launcher& launcher, Bytes memory_limit, Seconds timeout, Progress& progress);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() = default;

  /// Pauses the running worker and starts a new one, in place of any with the same name.
  LiveWorker& launch(const std::string& name, Launch launch);
  /// Does beforehand what the launcher must do for that.
  HeadStart prepare(Launch launch);
  /// Has it done in the background, and tells whether it is.
  bool is_prepared(Launch launch);
  /// Pauses the running worker and resumes this one, which must be alive.
  LiveWorker& activate(const std::string& name);
  [[nodiscard]] bool is_alive(const std::string& name) const;
  void end(const std::string& name);
  void end_all_but(const Strings& names);
  void end_all() { workers_.clear(); }
  [[nodiscard]] std::size_t size() const { return workers_.size(); }
  /// The processes of all the workers.
  [[nodiscard]] std::vector<pid_t> processes();

  /// Measures the running worker, and enforces the limit. Throws Failure.
  void check_memory();

  /// Past it, whichever worker mlrace waits for fails. Empty for none.
  void set_deadline(std::optional<std::chrono::steady_clock::time_point> deadline) {
    deadline_ = deadline;
  }

  /// While this is on, launching or activating a worker pauses no other.
  void allow_overlap(bool is_allowed) { overlaps_ = is_allowed; }
  void pause_running();

  /// What the workers hold between them, as last measured.
  [[nodiscard]] Bytes resident_memory() const;
  [[nodiscard]] Launcher& launcher() { return launcher_; }
  [[nodiscard]] Bytes memory_limit() const { return memory_limit_; }
  [[nodiscard]] Seconds timeout() const { return timeout_; }

 private:
  void on_tick();
  void measure(bool thoroughly);
  void enforce_limit();
  void enforce_deadline() const;

  Launcher& launcher_;
  Bytes memory_limit_;
  Seconds timeout_;
  Progress& progress_;
  std::list<LiveWorker> workers_;  // Most recently used first; that is the running one.
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool overlaps_ = false;
  unsigned ticks_ = 0;
};

}  // namespace mlrace
