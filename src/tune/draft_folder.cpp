#include "tune/draft_folder.hpp"

#include <cstdio>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

// Without its links, and without a final slash.
Path real_folder(const Path& folder) { return fs::weakly_canonical(folder / "x").parent_path(); }

Path hidden_beside(const Path& folder, std::string_view suffix) {
  return folder.parent_path() / ("." + folder.filename().string() + std::string(suffix));
}

}  // namespace

bool DraftFolder::can_replace(const Path& target) {
  const Path folder = real_folder(target);
  struct statx facts{};
  if (statx(AT_FDCWD, folder.c_str(), 0, 0, &facts) != 0) return true;
  return (facts.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0 && folder != fs::current_path() &&
         access(folder.parent_path().c_str(), W_OK) == 0;
}

DraftFolder::DraftFolder(const Path& target)
    : target_(real_folder(target)),
      draft_(can_replace(target) ? hidden_beside(target_, kName) : target_ / kName) {
  fs::remove_all(draft_);
  fs::create_directories(draft_);
  if (exists(target_)) fs::permissions(draft_, fs::status(target_).permissions());
}

DraftFolder::~DraftFolder() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
}

void DraftFolder::commit() {
  if (draft_.parent_path() == target_) {
    for (const auto& entry : fs::directory_iterator(draft_))
      fs::rename(entry, target_ / entry.path().filename());
    return;
  }
  if (renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
  // There is nothing to swap with, or this is NFS, which cannot. The old one is still never lost.
  const Path previous = hidden_beside(target_, ".previous-bundle");
  if (exists(target_)) {
    fs::remove_all(previous);
    fs::rename(target_, previous);
  }
  fs::rename(draft_, target_);
  fs::remove_all(previous);
}

void require_writable_folder(const Path& folder) {
  std::error_code error;
  if (exists(folder, error) && !is_directory(folder, error))
    throw InputError("{} is a file; give --output a folder", folder.string());
  Path existing = folder;
  while (!exists(existing, error) && existing.has_relative_path())
    existing = existing.parent_path();
  require_writable(existing / ".mlrace-probe");
}

}  // namespace mlrace
