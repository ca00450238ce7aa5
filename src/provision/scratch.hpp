#pragma once

#include <optional>

#include <sys/types.h>

#include "process/file_lock.hpp"
#include "support/files.hpp"

namespace mlrace {

/// An empty folder that only the user can read. It is removed afterwards, even if mlrace is killed.
/// It takes the first numbered place below `root` that no live run holds. It forks, so no other
/// thread may be awake meanwhile.
class Scratch {
 public:
  explicit Scratch(const Path& root);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] bool is_disk_full() const;

 private:
  void start_janitor(const FileLock& lock);

  Path folder_;
  std::optional<FileLock> lock_;
  Descriptor lifeline_;
  pid_t janitor_ = -1;
};

}  // namespace mlrace
