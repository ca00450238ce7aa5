#pragma once

#include <SQLiteCpp/Database.h>

namespace mlrace {

/// Brings the database up to this release's schema. Throws InputError if it is newer, or another
/// program's.
void migrate(SQLite::Database& database);

}  // namespace mlrace
