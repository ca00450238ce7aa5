#pragma once

#include <filesystem>
#include <system_error>

#include "domain/run.hpp"
#include "process/file_lock.hpp"
#include "run/context.hpp"

namespace mlrace {

/// Makes this process a run's only writer. The timing lock cannot, because two machines or
/// containers may share a store and not that lock.
class RunLock {
 public:
  /// Waits for any other writer.
  RunLock(const Run& run, const Context& context)
      : file_(context.paths.store.parent_path() / (run.id + ".lock")), lock_(file_) {
    lock_.acquire(FileLock::Mode::exclusive, context.progress, [&] {
      context.progress.stage("Waiting for another mlrace run, which is measuring run " + run.id);
    });
  }

  /// Only for a run with nothing to resume: this could let two writers in, but they would have
  /// nothing to write.
  void remove_file() const {
    std::error_code ignored;
    std::filesystem::remove(file_, ignored);
  }

 private:
  Path file_;
  FileLock lock_;
};

}  // namespace mlrace
