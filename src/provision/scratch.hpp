#pragma once

#include <optional>

#include "process/file_lock.hpp"
#include "support/files.hpp"

namespace mlrace {

/// An empty folder for one case's tensors, removed afterwards. It takes the first numbered place
/// below `root` that no live run holds, and so clears up what a killed one left behind.
class Scratch {
 public:
  explicit Scratch(const Path& root);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { remove(); }

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] bool is_disk_full() const;

 private:
  void remove() noexcept;

  Path folder_;
  std::optional<FileLock> lock_;
};

}  // namespace mlrace
