#pragma once

#include "process/file_lock.hpp"
#include "run/context.hpp"

namespace mlrace {

/// Keeps two runs on one machine from skewing each other. Any number may set up at once, but one
/// that is timing has the machine to itself.
class TimingLock {
 public:
  explicit TimingLock(const Context& context)
      : lock_(context.paths.timing_lock), progress_(context.progress) {
    take(FileLock::Mode::shared);
  }

  /// Waits until no other run is setting up or timing.
  void take_for_timing() { take(FileLock::Mode::exclusive); }

 private:
  void take(FileLock::Mode mode) {
    lock_.acquire(mode, progress_, [this] {
      progress_.stage(
          "Waiting for another mlrace run on this machine, so that neither skews the other's "
          "timings");
    });
  }

  FileLock lock_;
  Progress& progress_;
};

}  // namespace mlrace
