#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "units.hpp"

namespace mlrace {

using Path = std::filesystem::path;

/// The text of a file that the user wrote, as UTF-8 without a byte order mark. Throws InputError.
std::string read_text_file(const Path& path, Bytes limit = 16 * kMiB);

/// Writes `content` so that a failure leaves an existing file as it was. Throws Error.
void write_file(const Path& path, std::string_view content);

/// Throws InputError unless write_file could create or replace `path`. Changes nothing.
void require_writable(const Path& path);

/// Creates `folder` and its parents. Throws Error.
void make_folder(const Path& folder);

/// The size of all the files below `folder`, without following links.
Bytes folder_size(const Path& folder);

/// An absolute path for what the user typed, with a leading "~" expanded. Links are kept, since
/// a virtual environment's Python is one.
Path user_path(std::string_view text);

/// The message for the current `errno`.
std::string last_system_error();

}  // namespace mlrace
