#include "provision/cache.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/names.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

// Written last, and holding the label. Folders are made in place, as environments cannot be moved.
constexpr std::string_view kMarker = ".complete";

// Beside the folder and never deleted, so that all processes lock the same file.
FileLock lock_for(const Path& folder, std::string_view purpose) {
  return FileLock(folder.parent_path() /
                  fmt::format(".{}.{}", folder.filename().string(), purpose));
}

void discard(const Path& folder) {
  std::error_code ignored;
  fs::remove(folder / kMarker, ignored);
  fs::remove_all(folder, ignored);
}

}  // namespace

Cache::Cache(Path root, Progress& progress) : root_(std::move(root)), progress_(progress) {}

Path Cache::obtain(const Key& key, const std::function<void(const Path&)>& build) {
  Path folder = folder_of(key);
  make_folder(folder.parent_path());
  // The others hold the weights of the user's models.
  if (key.kind != CacheKind::environments) make_private(folder.parent_path());
  const auto say_waiting = [&] {
    progress_.stage(fmt::format("Waiting for another mlrace to finish with {}", key.label));
  };
  const Claim wanted(wanted_, folder);
  in_use_.push_back(lock_for(folder, "use"));
  in_use_.back().acquire(FileLock::Mode::shared, progress_, say_waiting);
  if (has(key)) return folder;

  sleep_until([this] { return !is_side_by_side() || building_.size() < most_builds_; });
  const Claim place(building_, folder);
  FileLock building = lock_for(folder, "build");
  building.acquire(FileLock::Mode::exclusive, progress_, say_waiting);
  if (has(key)) return folder;
  try {
    discard(folder);
    make_folder(folder);
    build(folder);
    write_file(folder / kMarker, printable(key.label));
  } catch (...) {
    discard(folder);
    throw;
  }
  return folder;
}

bool Cache::has(const Key& key) const {
  std::error_code ignored;
  const Path folder = folder_of(key);
  return fs::exists(folder / kMarker, ignored) && fs::exists(folder / key.essential, ignored);
}

std::vector<Cache::Entry> Cache::entries() const {
  std::vector<Entry> entries;
  std::error_code ignored;
  for (const auto& [kind, name] : names_of(CacheKind{})) {
    const auto earlier = std::ssize(entries);
    for (const auto& item : fs::directory_iterator(root_ / name, ignored)) {
      // The lock shows that the folder is mlrace's own: the cache may sit among the user's files.
      const Path lock = root_ / name / fmt::format(".{}.use", item.path().filename().string());
      if (!item.is_directory(ignored) || !fs::exists(lock, ignored)) continue;
      const Path marker = item.path() / kMarker;
      entries.push_back({kind,
                         fs::exists(marker, ignored) ? read_text_file(marker) : "(unfinished)",
                         item.path()});
    }
    std::ranges::sort(entries.begin() + earlier, entries.end(), {}, &Entry::label);
  }
  return entries;
}

bool Cache::remove(const Entry& entry) {
  FileLock use = lock_for(entry.folder, "use");
  if (!use.try_acquire(FileLock::Mode::exclusive)) return false;
  discard(entry.folder);
  return true;
}

Path Cache::folder_of(const Key& key) const {
  return root_ / name_of(key.kind) / digest(key.identity);
}

}  // namespace mlrace
