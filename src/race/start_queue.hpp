#pragma once

#include <deque>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "race/worker_pool.hpp"

namespace mlrace {

/// A worker's start as a series of requests, so that several can be under way at once.
class StagedStart {
 public:
  virtual ~StagedStart() = default;

  /// Its name in the pool.
  [[nodiscard]] virtual const std::string& worker_name() const = 0;

  /// What it is doing, such as "loading".
  [[nodiscard]] virtual std::string_view activity() const = 0;
  /// Has its framework imported in the background, and tells whether `begin` need not wait for it.
  virtual bool can_begin() = 0;
  /// Launches or reuses the worker. Throws Failure.
  virtual void begin() = 0;
  /// Takes the worker's reply, and sends the next request. False if there is none. Throws Failure.
  virtual bool advance() = 0;
  /// Another worker is starting at the same time.
  virtual void note_overlap() = 0;
  /// Keeps the failure, to throw it when the race asks for the worker.
  virtual void hold(const Failure& failure) = 0;
};

/// Starts several workers at once. Importing a framework or compiling a model mostly keeps one core
/// busy, and nothing is timed meanwhile.
class StartQueue {
 public:
  struct Limits {
    std::size_t at_once = 1;
    Bytes memory_each = 0;               ///< What a worker is expected to take, if that is known.
    bool imports_at_once = at_once > 1;  ///< An import takes nothing of a GPU, or of the model.
  };

  StartQueue(WorkerPool& pool, const Limits& limits, Progress& progress)
      : pool_(pool), limits_(limits), progress_(progress) {}

  void add(StagedStart& start) { queued_.push_back(&start); }
  /// Starts those that were added, as far as memory allows, and leaves them paused. The rest are
  /// left to start alone. Throws Interrupted.
  void run();

 private:
  struct Underway {
    StagedStart* start = nullptr;
    Seconds waited{};  // For the pending reply.
  };

  [[nodiscard]] bool has_room() const;
  bool admit();
  void wait();
  bool has_ended(Underway& one);
  void give_up(StagedStart& start, const Failure& failure);

  WorkerPool& pool_;
  Limits limits_;
  Progress& progress_;
  std::deque<StagedStart*> queued_;
  std::vector<Underway> underway_;
};

}  // namespace mlrace
