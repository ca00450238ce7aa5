#pragma once

#include "models/model_source.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {

/// Finds the model, downloads what the run needs of it, and checks that. It installs no framework,
/// so that a bad model is reported early. Throws InputError.
ModelFiles fetch_model(const Model& model, const SetupContext& setup, PythonPool& pythons);

/// A model's configs, and what fetching the rest of it would take.
struct FetchedConfigs {
  ModelFiles files;
  Bytes download = 0;  ///< Of the files that are not cached.
};

/// Downloads no weights. Throws InputError.
FetchedConfigs fetch_configs(const Model& model, const SetupContext& setup, PythonPool& pythons);

/// Changes whenever the files do. Sizes and times stand in for content, which may be gigabytes.
std::string digest_files(const Path& folder, const Strings& names);

/// The files in a model's folder, and in those below it that any source reads, by relative path.
Strings model_files_in(const Path& folder);

}  // namespace mlrace
