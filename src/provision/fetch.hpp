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

}  // namespace mlrace
