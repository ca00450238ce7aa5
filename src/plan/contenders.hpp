#pragma once

#include <span>
#include <vector>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"
#include "support/options.hpp"

namespace mlrace {

/// The contenders that --stack, --set, --pin and --python describe; without --stack or with `all`,
/// those that suit any of `steps`. Throws InputError.
std::vector<Contender> plan_contenders(const Options& options, const Catalogue& catalogue,
                                       std::span<const Case> steps,
                                       std::span<const Model> models = {});

/// Whether --stack has `all` among its items.
bool asks_for_all_stacks(const Options& options);

/// The interpreter that a value of --python names. Throws InputError.
std::string find_python(const std::string& text);

}  // namespace mlrace
