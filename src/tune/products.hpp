#pragma once

#include <optional>

#include "domain/catalogue.hpp"
#include "support/options.hpp"

namespace mlrace {

/// The options of each search that `tune` is to make. There is at least one.
struct Products {
  std::optional<Options> recipe;
  std::optional<Options> bundle;
};

/// Python stacks make a recipe, and native runtimes a bundle. Without --stack, inference on the CPU
/// gets a bundle, training a recipe, and inference on a GPU both. Throws InputError.
Products products_asked_for(const Options& options, const Catalogue& catalogue);

}  // namespace mlrace
