#include "store/schema.hpp"

#include <array>

#include <sqlite3.h>

#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr int kApplicationId = 0x6D6C7263;  // "mlrc"

// Step N takes a store from version N to N + 1. A released step never changes: add another.
constexpr std::array kMigrations{R"sql(
CREATE TABLE runs (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  started TEXT NOT NULL,
  mlrace_version TEXT NOT NULL,
  command TEXT NOT NULL,
  planned_cases INTEGER NOT NULL,
  machine TEXT NOT NULL,
  plan TEXT NOT NULL
);
CREATE TABLE cases (
  run TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  complete INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  PRIMARY KEY (run, position)
);
CREATE TABLE samples (
  run TEXT NOT NULL REFERENCES runs (id),
  position INTEGER NOT NULL,
  contender TEXT NOT NULL,
  launch INTEGER NOT NULL,
  round INTEGER,
  phase TEXT NOT NULL,
  wall_ns INTEGER NOT NULL,
  cpu_ns INTEGER NOT NULL,
  first_token_ns INTEGER
);
CREATE INDEX samples_by_case ON samples (run, position);
)sql",
                                 "ALTER TABLE runs ADD COLUMN imported TEXT",
                                 "ALTER TABLE runs ADD COLUMN tuning TEXT"};

constexpr int kVersion = kMigrations.size();

int checked_version(SQLite::Database& database) {
  const char* file = sqlite3_db_filename(database.getHandle(), "main");
  SQLite::Statement query(
      database,
      "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
      " FROM pragma_user_version, pragma_application_id");
  query.executeStep();
  const int version = query.getColumn(0);
  const bool is_empty = query.getColumn(2).getInt() == 0 && version == 0;
  if (!is_empty && query.getColumn(1).getInt() != kApplicationId) {
    throw InputError("{} is not an mlrace store; move it, or set MLRACE_HOME", file);
  }
  if (version > kVersion) {
    throw InputError("{} has schema version {}, and this mlrace reads up to {}; upgrade mlrace",
                     file, version, kVersion);
  }
  return version;
}

}  // namespace

bool has_current_schema(SQLite::Database& database) {
  return checked_version(database) == kVersion;
}

void migrate(SQLite::Database& database) {
  if (has_current_schema(database)) return;
  database.exec("BEGIN IMMEDIATE");
  // Asked again, since another process may have got here first.
  for (int version = checked_version(database); version < kVersion; ++version) {
    database.exec(kMigrations.at(static_cast<std::size_t>(version)));
  }
  database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                            kApplicationId, kVersion));
}

}  // namespace mlrace
