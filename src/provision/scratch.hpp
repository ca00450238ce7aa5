#pragma once

#include "core/files.hpp"

namespace mlrace {

/// An empty folder for one case's tensors, removed afterwards. Only the holder of the timing lock
/// may make one: it takes the place of whatever a killed run left behind.
class Scratch {
 public:
  explicit Scratch(Path folder) : folder_(std::move(folder)) {
    remove();
    make_folder(folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { remove(); }

  [[nodiscard]] const Path& folder() const { return folder_; }

  [[nodiscard]] bool is_disk_full() const {
    std::error_code error;
    return std::filesystem::space(folder_, error).available < kMiB && !error;
  }

 private:
  void remove() noexcept {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  Path folder_;
};

}  // namespace mlrace
