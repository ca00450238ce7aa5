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

}  // namespace mlrace
