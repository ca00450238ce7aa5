#pragma once

#include "provision/python_pool.hpp"

namespace mlrace {

/// A model's files as published, on this machine and checked.
struct ModelFiles {
  Path config;
  std::optional<Path> folder;  ///< Empty for a preset or a bare config.
  std::string revision;        ///< A Hub commit, or a digest of the local files.
};

/// Finds the model, and downloads what the run needs of it. Throws InputError.
ModelFiles fetch_model(const Model& model, const SetupContext& setup, PythonPool& pythons);

/// A model's config, and what fetching the rest of it would take.
struct ModelConfigOnly {
  Path config;
  Bytes download = 0;  ///< Of the files that are not cached.
};

/// Downloads no weights. Throws InputError.
ModelConfigOnly outline_model(const Model& model, const SetupContext& setup, PythonPool& pythons);

}  // namespace mlrace
