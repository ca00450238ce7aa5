#pragma once

#include <SQLiteCpp/Database.h>

namespace mlrace {

/// Throws InputError if the file is not a store, or is from a newer mlrace.
bool has_current_schema(SQLite::Database& database);

/// Brings the database up to this release's schema. Throws InputError if it is newer, or another
/// program's.
void migrate(SQLite::Database& database);

}  // namespace mlrace
