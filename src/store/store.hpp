#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "domain/run.hpp"
#include "support/files.hpp"

namespace SQLite {  // NOLINT(readability-identifier-naming): the library's own.
class Database;
}

namespace mlrace {

/// The SQLite file that holds every run. Each write is a transaction of its own, so a kill or a
/// full disk loses at most the write in progress. Everything throws Error.
class Store {
 public:
  enum class Access { read, write };

  /// To write, the store is created if need be. One from a newer mlrace is refused, and left alone.
  explicit Store(Path file, Access access = Access::write);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  void add_run(const Run& run);
  /// Adds the run with its cases and samples, all or nothing. False if its id is taken.
  [[nodiscard]] bool add_whole_run(const Run& run);
  /// Stores the run's machine and plan again.
  void update_run(const Run& run);
  /// Stores a case with its samples, all or nothing, in place of any earlier attempt.
  void replace_case(const std::string& run, std::size_t position, const CaseResult& outcome,
                    const CaseSamples& samples);
  /// Forgets an earlier, unfinished attempt at the case.
  void begin_case(const std::string& run, std::size_t position);
  void add_samples(const std::string& run, std::size_t position, const std::string& contender,
                   std::span<const Sample> samples);
  void save_case(const std::string& run, std::size_t position, const CaseResult& outcome);

  /// Removes the run that `load` would give, so that nothing of it is left in the file.
  void remove(const std::string& name);

  /// The run with this id, or the only one whose id starts so, or "last". Throws InputError.
  [[nodiscard]] Run load(const std::string& name) const;
  /// Fills in the samples of a run that was loaded.
  void load_samples(Run& run) const;
  [[nodiscard]] CaseSamples samples_of(const std::string& run, std::size_t position) const;
  /// The id of the run that `load` would give. Throws InputError.
  [[nodiscard]] std::string resolve(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& id) const;
  /// Newest first.
  [[nodiscard]] std::vector<RunSummary> list() const;

 private:
  template <typename Action>
  auto guarded(std::string_view verb, Action action) const;

  Path file_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace mlrace
