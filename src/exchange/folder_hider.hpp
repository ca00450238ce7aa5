#pragma once

#include <map>
#include <set>
#include <string>

#include <re2/re2.h>

#include "support/text.hpp"

namespace mlrace {

/// Replaces the folders of paths by "[folder]", and keeps each path's last part. Paths that end
/// alike are numbered, so that two models stay two.
class FolderHider {
 public:
  /// `paths` are found whatever characters they hold. Of `folders`, not even the last part stays.
  FolderHider(const Strings& paths, const Strings& folders);

  /// Changes only a name that is one of the known paths.
  std::string in_name(const std::string& name);
  /// Also finds other absolute paths, since a message may quote any file.
  std::string in_message(std::string text);

 private:
  std::string alias_of(const std::string& path);

  std::set<std::string> paths_;
  std::set<std::string> folders_;
  RE2 quoted_;
  RE2 unquoted_;
  std::map<std::string, std::map<std::string, std::size_t>> numbers_;  // By last part, then path.
};

}  // namespace mlrace
