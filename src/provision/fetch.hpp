#pragma once

#include "provision/pythons.hpp"

namespace mlrace {

/// A model's files as published, on this machine and checked.
struct Source {
  Path config;
  std::optional<Path> folder;  ///< Empty for a preset or a bare config.
  std::string revision;        ///< A Hub commit, or a digest of the local files.
};

/// Finds the model, and downloads what the run needs of it. Throws InputError.
Source fetch_model(const Model& model, const Workshop& workshop, Pythons& pythons);

/// A model's config, and what fetching the rest of it would take.
struct Outline {
  Path config;
  Bytes download = 0;  ///< Of the files that are not cached.
};

/// Downloads no weights. Throws InputError.
Outline outline_model(const Model& model, const Workshop& workshop, Pythons& pythons);

}  // namespace mlrace
