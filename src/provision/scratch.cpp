#include "provision/scratch.hpp"

namespace mlrace {

Scratch::Scratch(const Path& root) {
  make_folder(root);
  for (int place = 0; folder_.empty(); ++place) {
    const std::string name = std::to_string(place);
    if (lock_.emplace(root / (name + ".lock")).try_acquire(FileLock::Mode::exclusive)) {
      folder_ = root / name;
    }
  }
  remove();
  make_folder(folder_);
}

bool Scratch::is_disk_full() const {
  std::error_code error;
  return std::filesystem::space(folder_, error).available < kMiB && !error;
}

void Scratch::remove() noexcept {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace mlrace
