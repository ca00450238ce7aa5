#include "process/file_lock.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "process/jobs.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

Descriptor open_lock_file(const Path& path) {
  constexpr int kFlags = O_CLOEXEC | O_NOFOLLOW;
  constexpr mode_t kEveryone = 0666;
  Descriptor created(open(path.c_str(), kFlags | O_RDWR | O_CREAT | O_EXCL, kEveryone));
  if (created.is_open()) {
    fchmod(created.get(), kEveryone);
    return created;
  }
  // Without O_CREAT, which Linux refuses for another user's file in /tmp.
  if (errno == EEXIST) {
    Descriptor existing(open(path.c_str(), kFlags | O_RDWR));
    if (existing.is_open()) return existing;
  }
  throw Error("cannot open the lock {}: {}", path.string(), last_system_error());
}

}  // namespace

FileLock::FileLock(const Path& file) : file_(open_lock_file(file)) {}

bool FileLock::try_acquire(Mode mode) {
  if (flock(file_.get(), (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  throw Error("cannot lock a file: {}; keep mlrace's state on a file system with locks",
              last_system_error());
}

void FileLock::acquire(Mode mode, Progress& progress, const std::function<void()>& on_wait) {
  if (try_acquire(mode)) return;
  on_wait();
  sleep_until([&] {
    progress.tick();
    return try_acquire(mode);
  });
}

}  // namespace mlrace
