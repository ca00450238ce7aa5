#pragma once

#include <string>

#include "domain/catalogue.hpp"
#include "domain/model.hpp"
#include "support/options.hpp"

namespace mlrace {

/// The model `name`, as --weights, --layers and the like shape it. A relative path starts from
/// `folder`, or from the working directory if that is empty. Throws InputError.
Model plan_model(const std::string& name, const Path& folder, const Options& options,
                 const Catalogue& catalogue);

}  // namespace mlrace
