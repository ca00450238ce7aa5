#pragma once

#include <string>
#include <vector>

#include "provision/python_pool.hpp"

namespace mlrace {

/// The user's data on this machine.
struct DataFiles {
  std::vector<Path> paths;  ///< One file or folder, or the shards of a Hub data set.
  std::string revision;     ///< A Hub commit, or a digest of the local files.
};

/// Finds the data, and downloads it if need be. Throws InputError, also if it is no longer at the
/// revision that `source` has.
DataFiles fetch_data(const DataSource& source, const SetupContext& setup, PythonPool& pythons);

/// The part of a request that says which of the user's rows to read.
struct Rows {
  std::vector<Path> files;
  Strings input_columns;
  std::optional<std::string> label_column;
  std::optional<std::size_t> limit;
  std::uint64_t seed = 0;
  MLRACE_FIELDS(files, input_columns, label_column, limit, seed)
};

inline Rows rows_of(const DataFiles& files, const Plan& plan) {
  const DataSource source = plan.data.value_or(DataSource());
  return {files.paths, source.input_columns, source.label_column, source.limit, plan.seed};
}

}  // namespace mlrace
