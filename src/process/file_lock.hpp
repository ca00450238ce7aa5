#pragma once

#include <functional>

#include "process/descriptor.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// A lock between processes. The kernel frees it when its holder dies, so it is never stale.
class FileLock {
 public:
  enum class Mode { shared, exclusive };

  /// Opens the lock's file, creating it for all users if need be. Throws Error.
  explicit FileLock(const Path& file);

  // Changing the mode first lets go of the lock, even if the change then fails.

  [[nodiscard]] bool try_acquire(Mode mode);
  /// Calls `on_wait` once if it has to wait. Throws Interrupted on Ctrl-C.
  void acquire(Mode mode, Progress& progress, const std::function<void()>& on_wait);

  [[nodiscard]] int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
};

}  // namespace mlrace
