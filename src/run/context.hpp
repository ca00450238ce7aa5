#pragma once

#include <memory>

#include "domain/catalogue.hpp"
#include "protocol/launcher.hpp"
#include "support/paths.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What every use case is given.
struct Context {
  Paths paths;
  Catalogue catalogue;
  Progress& progress;
  std::shared_ptr<Launcher> launcher;  ///< One for the command, so that its stages share imports.
};

}  // namespace mlrace
