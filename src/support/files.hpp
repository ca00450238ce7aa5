#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

using Path = std::filesystem::path;

/// The text of a file that the user wrote, as UTF-8 without a byte order mark. Throws InputError.
std::string read_text_file(const Path& path, Bytes limit = 16 * kMiB);

/// The one refusal of every text file in another encoding.
InputError not_utf8(const std::string& name);

std::string_view without_byte_order_mark(std::string_view text);

/// Writes `content` so that a failure leaves an existing file as it was. Throws Error.
void write_file(const Path& path, std::string_view content);

/// Throws InputError unless write_file could create or replace `path`. Changes nothing.
void require_writable(const Path& path);

/// Creates `folder` and its parents. Throws Error.
void make_folder(const Path& folder);

/// The same for one that only its owner may open, even if it was there before.
void make_private_folder(const Path& folder);

/// Takes away what the group and others may do with `path`, if it is there and the user's own.
void make_private(const Path& path);

/// The names of the files in `folder`, sorted.
Strings files_in(const Path& folder);

/// The size of all the files below `folder`, without following links.
Bytes folder_size(const Path& folder);

/// An absolute path for what the user typed, with a leading "~" expanded. Links are kept, since
/// a virtual environment's Python is one.
Path user_path(std::string_view text);

/// The message for the current `errno`.
std::string last_system_error();

}  // namespace mlrace
