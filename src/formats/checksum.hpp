#pragma once

#include <string>

#include "support/files.hpp"

namespace mlrace {

/// The XXH3 of a file's content, in hexadecimal.
std::string checksum_of(const Path& path);

}  // namespace mlrace
