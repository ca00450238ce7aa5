#pragma once

#include "core/catalogue.hpp"
#include "core/paths.hpp"
#include "core/plan.hpp"
#include "core/progress.hpp"
#include "provision/cache.hpp"

namespace mlrace {

/// What every step of provisioning works with.
struct Workshop {
  const Plan& plan;
  const Catalogue& catalogue;
  const Paths& paths;
  Cache& cache;
  Progress& progress;
};

}  // namespace mlrace
