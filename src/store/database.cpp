#include "store/database.hpp"

#include <array>

#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <SQLiteCpp/Backup.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include "store/schema.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

constexpr int kBusyTimeoutMs = 30'000;

bool is_on_network(const Path& folder) {
  constexpr auto kTypes = std::to_array<unsigned long>({
      0x6969,      // NFS
      0xFF534D42,  // CIFS
      0xFE534D42,  // SMB 2
      0x0BD00BD0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00C36400,  // Ceph
      0xAAD7AAEA,  // PanFS
      0x18031977,  // WekaFS
      0x5346414F,  // OpenAFS
      0x6B414653,  // The kernel's AFS
      0x01021997,  // 9P
      0x65735546,  // FUSE, as for sshfs and GlusterFS
  });
  struct statfs facts{};
  return statfs(folder.c_str(), &facts) == 0 &&
         contains(kTypes, static_cast<unsigned long>(facts.f_type));
}

bool is_writable(const Path& file) {
  return access(file.c_str(), W_OK) == 0 && access(file.parent_path().c_str(), W_OK) == 0;
}

std::unique_ptr<SQLite::Database> open_in_mode(const Path& file, const char* locking_mode) {
  auto database = std::make_unique<SQLite::Database>(
      file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyTimeoutMs);
  database->exec(fmt::format("PRAGMA locking_mode = {}", locking_mode));
  migrate(*database);
  // A write-ahead log commits without a disk flush, which would stall the next turn. But it works
  // through shared memory, which two machines cannot share. The switch fails while another process
  // is making it, and then that one's holds.
  database->tryExec(is_on_network(file.parent_path()) ? "PRAGMA journal_mode = DELETE"
                                                      : "PRAGMA journal_mode = WAL");
  // The log is folded into the store every 256 KiB. At the usual 4 MiB it would fill a small disk
  // that has room for all the results.
  database->exec(
      "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 64;"
      "PRAGMA journal_size_limit = 524288");
  return database;
}

// SQLite reads a file in write-ahead mode only if it can create the log, or is promised that nobody
// writes. A log that is there already may hold results, so it must not be ignored.
std::string read_only_address(const Path& file) {
  std::string address = "file://";
  for (const char letter : std::filesystem::absolute(file).string())
    address += letter == '/' ? "/" : fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  std::error_code missing;
  const bool has_log = std::filesystem::file_size(file.string() + "-wal", missing) > 0 && !missing;
  return has_log ? address : address + "?immutable=1";
}

std::unique_ptr<SQLite::Database> open_in_memory() {
  return std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
}

}  // namespace

std::unique_ptr<SQLite::Database> open_for_writing(const Path& file) {
  make_folder(file.parent_path());
  // SQLite would open it all the same, and fail only at the first result.
  if (access(file.c_str(), F_OK) == 0 && !is_writable(file)) {
    throw Error("cannot write to {}: {}; {}", file.string(), last_system_error(),
                remedy_for(SQLITE_READONLY));
  }
  // Made here, since SQLite would let everyone read it. The log takes the store's own permissions.
  mknod(file.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
  for (const char* suffix : {"", "-wal", "-shm"}) make_private(file.string() + suffix);
  try {
    return open_in_mode(file, "NORMAL");
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_BUSY) throw;
    // On a full disk there is no room for the log's shared index. A sole user needs none.
    return open_in_mode(file, "EXCLUSIVE");
  }
}

std::unique_ptr<SQLite::Database> open_for_reading(const Path& file) {
  if (is_writable(file)) return open_for_writing(file);

  std::error_code unreachable;
  if (!std::filesystem::exists(file, unreachable) && !unreachable) {
    auto empty = open_in_memory();
    migrate(*empty);
    return empty;
  }
  auto database = std::make_unique<SQLite::Database>(
      read_only_address(file), SQLite::OPEN_READONLY | SQLite::OPEN_URI, kBusyTimeoutMs);
  if (has_current_schema(*database)) return database;

  auto copy = open_in_memory();
  SQLite::Backup(*copy, *database).executeStep();
  migrate(*copy);
  return copy;
}

std::string remedy_for(int code) {
  switch (code) {
    case SQLITE_FULL:
      return "free some space, or set MLRACE_HOME";
    case SQLITE_IOERR:
      return "check the disk and your quota, or set MLRACE_HOME";
    case SQLITE_READONLY:
    case SQLITE_PERM:
    case SQLITE_CANTOPEN:
      return "check the permissions of it and its folder, or set MLRACE_HOME";
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      return "close the program that is using it, and try again";
    case SQLITE_NOMEM:
      return "free some memory";
    default:
      return "it is damaged, so move it aside";
  }
}

}  // namespace mlrace
