// Preloaded into a program, this makes every folder seem to be on NFS.

#include <sys/vfs.h>

#include <linux/magic.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
extern "C" int statfs(const char* /*path*/, struct statfs* facts) noexcept {
  *facts = {.f_type = NFS_SUPER_MAGIC};
  return 0;
}
