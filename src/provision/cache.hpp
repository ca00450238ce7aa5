#pragma once

#include <array>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "process/file_lock.hpp"
#include "process/jobs.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/names.hpp"
#include "support/progress.hpp"
#include "support/record.hpp"
#include "support/text.hpp"

namespace mlrace {

/// The cache's subfolders.
enum class CacheKind { environments, models, exports, compiled, references };
constexpr auto names_of(CacheKind /*tag*/) {
  using enum CacheKind;
  return std::to_array<EnumName<CacheKind>>({{environments, "environments"},
                                             {models, "models"},
                                             {exports, "exports"},
                                             {compiled, "compiled"},
                                             {references, "references"}});
}

/// Folders that are dear to make. Each is either complete or absent, whenever a process is killed
/// and however many run at once.
class Cache {
 public:
  struct Key {
    CacheKind kind;
    std::string label;  ///< For people.
    Strings identity;   ///< Everything that the content depends on.
    /// A file that the folder must hold to be of use; it may be a link to something since removed.
    std::string essential = ".";
  };

  struct Entry {
    CacheKind kind;
    std::string label;
    Path folder;
  };

  Cache(Path root, Progress& progress);

  /// The key's folder, filled by `build` unless it is there. While this Cache lives, no process
  /// removes it.
  Path obtain(const Key& key, const std::function<void(const Path&)>& build);
  /// The reply that `ask(folder)` gives, kept as a file in the key's folder.
  template <typename Reply>
  Reply remember(const Key& key, const auto& ask) {
    constexpr std::string_view kFile = "reply.json";
    const auto build = [&](const Path& folder) {
      write_file(folder / kFile, dump_json(ask(folder)));
    };
    return read_record<Reply>(
        obtain({key.kind, key.label, key.identity, std::string(kFile)}, build) / kFile);
  }

  /// Of the jobs that run side by side, only so many build at once.
  void limit_builds(std::size_t most) { most_builds_ = most; }
  [[nodiscard]] bool has(const Key& key) const;

  /// All the folders, with those whose making was cut short.
  [[nodiscard]] std::vector<Entry> entries() const;
  /// False if a run is using it.
  static bool remove(const Entry& entry);

 private:
  [[nodiscard]] Path folder_of(const Key& key) const;

  Path root_;
  Progress& progress_;
  std::list<FileLock> in_use_;
  Claims wanted_;
  Claims building_;
  std::size_t most_builds_ = 1;
};

}  // namespace mlrace
