#include "exchange/folder_hider.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "support/replace_all.hpp"

namespace mlrace {
namespace {

Strings parts_of(const std::string& path) {
  Strings parts = split(path, '/');
  std::erase(parts, ".");
  return parts;
}

bool has_folder(const std::string& path) { return parts_of(path).size() > 1; }

std::set<std::string> those_with_folders(const Strings& paths) {
  std::set<std::string> found;
  std::ranges::copy_if(paths, std::inserter(found, found.end()), has_folder);
  return found;
}

// `folders`, and every folder on the way to them or to an absolute one of `paths`.
std::set<std::string> with_ancestors(const Strings& folders, const std::set<std::string>& paths) {
  Strings starts(paths.begin(), paths.end());
  for (const std::string& folder : folders) starts.push_back(folder + "/.");
  std::set<std::string> found;
  for (std::string& path : starts) {
    if (!path.starts_with('/')) continue;
    for (path.resize(path.rfind('/')); path.size() > 1; path.resize(path.rfind('/')))
      found.insert(path);
  }
  return found;
}

// A file's name need not be UTF-8.
RE2::Options as_bytes() {
  RE2::Options options(RE2::Latin1);
  options.set_max_mem(1 << 28);
  return options;
}

// A path begins as a known one, or as an absolute one. An unknown folder may have a few spaces in
// its name, but what has a dot before a space is a file.
std::string unquoted_pattern(const std::set<std::string>& paths,
                             const std::set<std::string>& folders) {
  Strings starts(paths.begin(), paths.end());
  starts.insert(starts.end(), folders.begin(), folders.end());
  std::ranges::sort(starts, std::greater{}, &std::string::size);
  for (std::string& start : starts) start = RE2::QuoteMeta(start);
  starts.insert(starts.end(), {R"(~[\w.-]*/)", R"(/[^\s/'",;)\]>`])"});
  return fmt::format(
      R"re((^|[\s'"=:,;(\[<`]|(?:^|\s)-[IL])((?:{0})(?:[^{1}]*/(?:[^{1}.]+(?: [^{1}]+){{1,3}}/)*)*[^{1}]*))re",
      join(starts, "|"), R"(\s/'",;:)\]>`)");
}

}  // namespace

FolderHider::FolderHider(const Strings& paths, const Strings& folders)
    : paths_(those_with_folders(paths)),
      folders_(with_ancestors(folders, paths_)),
      quoted_(R"re((['"`])(/[^\s/'"`][^'"`\n]*)['"`])re", as_bytes()),
      unquoted_(unquoted_pattern(paths_, folders_), as_bytes()) {}

std::string FolderHider::in_name(const std::string& name) {
  return paths_.contains(name) ? alias_of(name) : name;
}

std::string FolderHider::in_message(std::string text) {
  const auto alias = [this](const std::string& path) { return alias_of(path); };
  // Quotes show where a path ends, unless the path has an apostrophe of its own.
  replace_all(text, quoted_, [&](const std::string& path) {
    const auto is_cut_short = [&](const std::set<std::string>& known) {
      const auto next = known.lower_bound(path + "'");
      return next != known.end() && next->starts_with(path + "'");
    };
    return is_cut_short(paths_) || is_cut_short(folders_) ? path : alias(path);
  });
  replace_all(text, unquoted_, alias);
  return text;
}

std::string FolderHider::alias_of(const std::string& path) {
  if (folders_.contains(path) && !paths_.contains(path)) return "[folder]";
  if (!has_folder(path)) return path;
  const Strings parts = parts_of(path);
  auto& namesakes = numbers_[parts.back()];
  const std::size_t number =
      namesakes.emplace(join(parts, "/"), namesakes.size() + 1).first->second;
  return fmt::format("[folder{}]/{}", number > 1 ? std::to_string(number) : "", parts.back());
}

}  // namespace mlrace
