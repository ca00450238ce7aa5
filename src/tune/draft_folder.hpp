#pragma once

#include <string_view>

#include "support/files.hpp"

namespace mlrace {

/// Throws InputError unless the folder can be made, or written into. Changes nothing.
void require_writable_folder(const Path& folder);

/// An empty folder that takes the place of another once it is filled. A kill at any moment leaves
/// the old content or the new one whole. Its members throw std::filesystem::filesystem_error.
class DraftFolder {
 public:
  /// Its name within a target that cannot be replaced. Such a target must hold nothing else.
  static constexpr std::string_view kName = ".unfinished-bundle";

  /// False for a mount point, the current folder, and one whose parent cannot be written.
  static bool can_replace(const Path& target);

  explicit DraftFolder(const Path& target);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  /// Removes the draft, or what it has replaced.
  ~DraftFolder();

  [[nodiscard]] const Path& path() const { return draft_; }
  void commit();

 private:
  Path target_;
  Path draft_;
};

}  // namespace mlrace
