#include "support/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

#include <unistd.h>

#include "support/error.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

bool write_directly(const Path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return file.good();
}

Path folder_of(const Path& file) { return fs::absolute(file).parent_path(); }

// Renaming over a device, a pipe or a link would replace it rather than write to it.
bool can_swap_in(const Path& path) {
  std::error_code ignored;
  const auto status = fs::symlink_status(path, ignored);
  return (!fs::exists(status) || fs::is_regular_file(status)) &&
         access(folder_of(path).c_str(), W_OK) == 0;
}

Path draft_of(const Path& path) { return folder_of(path) / fmt::format(".mlrace-{}", getpid()); }

}  // namespace

std::string read_text_file(const Path& path, Bytes limit) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 64 * kKiB> chunk{};
  while (file.read(chunk.data(), chunk.size()) || file.gcount() > 0) {
    bytes.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > limit) {
      throw InputError("{} is larger than {}; check that it is the right file", path.string(),
                       format_bytes(limit));
    }
  }
  if (!file.eof()) {
    throw InputError("cannot read {}: {}; check the path", path.string(), last_system_error());
  }
  if (!is_utf8(bytes) || bytes.find('\0') != std::string::npos) throw not_utf8(path);
  return std::string(without_byte_order_mark(bytes));
}

InputError not_utf8(const std::string& name) {
  return InputError{"{} is not UTF-8 text; save it as UTF-8", name};
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

void write_file(const Path& path, std::string_view content) {
  const Path target = can_swap_in(path) ? draft_of(path) : path;
  if (write_directly(target, content) &&
      (target == path || std::rename(target.c_str(), path.c_str()) == 0)) {
    return;
  }
  const std::string cause = last_system_error();
  if (target != path) unlink(target.c_str());
  throw Error("cannot write {}: {}", path.string(), cause);
}

void require_writable(const Path& path) {
  std::error_code ignored;
  std::string cause;
  if (fs::is_directory(path, ignored)) {
    cause = "it is a folder";
  } else if (fs::exists(path, ignored)) {
    if (access(path.c_str(), W_OK) != 0) cause = last_system_error();
  } else {
    // Only trying tells: access() lets root through on file systems that take no new files.
    const Path probe = draft_of(path);
    if (!write_directly(probe, "")) cause = last_system_error();
    unlink(probe.c_str());
  }
  if (!cause.empty()) {
    throw InputError("cannot write {}: {}; choose another file", path.string(), cause);
  }
}

void make_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw Error("cannot create {}: {}; point MLRACE_HOME at a writable folder", folder.string(),
                error.message());
  }
}

void make_private_folder(const Path& folder) {
  make_folder(folder);
  make_private(folder);
}

void make_private(const Path& path) {
  std::error_code ignored;
  fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                  ignored);
}

Strings files_in(const Path& folder) {
  Strings names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.is_regular_file(ignored)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Bytes folder_size(const Path& folder) {
  Bytes total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (fs::is_regular_file(entry->symlink_status(error))) total += entry->file_size(error);
  }
  return total;
}

Path user_path(std::string_view text) {
  const auto home = environment_variable("HOME");
  if (home && (text == "~" || text.starts_with("~/"))) return *home + std::string(text.substr(1));
  while (text.starts_with("./")) text.remove_prefix(2);
  return text.empty() ? fs::current_path() : fs::absolute(text);
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace mlrace
