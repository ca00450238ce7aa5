#pragma once

#include <vector>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"

namespace mlrace {

// The candidates of `tune`. Each is named after all that sets it apart.

/// The graphs and precisions of each of `runtimes`; below fp32 only if `allows_error`. Throws
/// InputError for a stack that no bundle can hold.
std::vector<Contender> starting_candidates(const std::vector<Contender>& runtimes,
                                           const Catalogue& catalogue, bool allows_error);

/// `leader` with one change each: a setting of its runtime, or half or a quarter of `threads`.
std::vector<Contender> neighbours_of(const Contender& leader, const Catalogue& catalogue,
                                     int threads);

/// The names of the stacks that a bundle can hold.
Strings shippable_stacks(const Catalogue& catalogue);

}  // namespace mlrace
