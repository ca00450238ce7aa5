#pragma once

#include <memory>
#include <string>

#include <SQLiteCpp/Database.h>

#include "support/files.hpp"

namespace mlrace {

/// Opens the store's file at today's schema, creating it if need be.
std::unique_ptr<SQLite::Database> open_for_writing(const Path& file);

/// Likewise, but a file that is missing or cannot be written is left as it is.
std::unique_ptr<SQLite::Database> open_for_reading(const Path& file);

/// What the user can do about one of SQLite's result codes.
std::string remedy_for(int code);

}  // namespace mlrace
