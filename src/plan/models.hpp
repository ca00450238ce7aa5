#pragma once

#include <vector>

#include "core/catalogue.hpp"
#include "core/plan.hpp"
#include "plan/options.hpp"

namespace mlrace {

/// The models that the MODEL arguments, --weights and --layers describe. Throws InputError.
std::vector<Model> plan_models(const Options& options, const Catalogue& catalogue);

}  // namespace mlrace
