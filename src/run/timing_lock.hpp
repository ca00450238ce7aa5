#pragma once

#include "process/file_lock.hpp"
#include "run/context.hpp"

namespace mlrace {

/// Setting up is heavy too, so it shares the lock that timing needs to itself.
class TimingLock {
 public:
  explicit TimingLock(const Context& context)
      : lock_(context.paths.timing_lock), progress_(context.progress) {
    take(FileLock::Mode::shared);
  }

  void take_for_timing() { take(FileLock::Mode::exclusive); }

 private:
  void take(FileLock::Mode mode) {
    lock_.acquire(mode, [this] {
      progress_.note(
          "Waiting for another mlrace run on this machine, so that neither skews the other's "
          "timings");
    });
  }

  FileLock lock_;
  Progress& progress_;
};

}  // namespace mlrace
