#include "provision/scratch.hpp"

#include <array>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/keeper.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// What a power cut has left, or the end of a whole container.
void remove_abandoned_places(const Path& root) {
  for (const Path name : files_in(root)) {
    std::error_code ignored;
    if (name.extension() != ".lock" || !exists(root / name.stem(), ignored)) continue;
    if (FileLock lock(root / name); lock.try_acquire(FileLock::Mode::exclusive))
      std::filesystem::remove_all(root / name.stem(), ignored);
  }
}

}  // namespace

Scratch::Scratch(const Path& root) {
  make_private_folder(root);
  remove_abandoned_places(root);
  for (int place = 0; folder_.empty(); ++place) {
    const std::string name = std::to_string(place);
    FileLock& lock = lock_.emplace(root / (name + ".lock"));
    if (!lock.try_acquire(FileLock::Mode::exclusive)) continue;
    folder_ = root / name;
    make_private_folder(folder_);
    start_janitor(lock);
  }
}

Scratch::~Scratch() {
  lifeline_.reset();
  while (waitpid(janitor_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Scratch::start_janitor(const FileLock& lock) {
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) == 0) janitor_ = fork();
  if (janitor_ == 0) become_janitor(folder_, ends[0], lock.descriptor());
  const Descriptor theirs(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  if (janitor_ < 0) throw Error("cannot start a process: {}", last_system_error());
}

bool Scratch::is_disk_full() const {
  std::error_code error;
  return std::filesystem::space(folder_, error).available < kMiB && !error;
}

}  // namespace mlrace
