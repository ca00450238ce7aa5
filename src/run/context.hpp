#pragma once

#include "domain/catalogue.hpp"
#include "support/paths.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What every use case is given.
struct Context {
  Paths paths;
  Catalogue catalogue;
  Progress& progress;
};

}  // namespace mlrace
