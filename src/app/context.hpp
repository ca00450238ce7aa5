#pragma once

#include "core/catalogue.hpp"
#include "core/paths.hpp"
#include "core/progress.hpp"

namespace mlrace {

/// What every use case is given.
struct Context {
  Paths paths;
  Catalogue catalogue;
  Progress& progress;
};

}  // namespace mlrace
