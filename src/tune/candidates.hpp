#pragma once

#include <vector>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"
#include "formats/instructions.hpp"
#include "tune/packager.hpp"

namespace mlrace {

// The candidates of `tune`. Each is named after all that sets it apart.

/// What the user has given the search to work with.
struct SearchSpace {
  bool allows_error = false;  ///< And so precisions below fp32.
  Case step;
};

/// The graphs and precisions of each of `runtimes`, its default first. Throws InputError for a
/// stack that no bundle can hold.
std::vector<Contender> starting_candidates(const std::vector<Contender>& runtimes,
                                           const Catalogue& catalogue, const SearchSpace& space,
                                           const Packager& packager);

/// The starts on graphs that leave out needless work, where the model is a transformer. That cannot
/// lose, so only the first stays on its plain graph too, in case a runtime fails on the others.
std::vector<Contender> on_lean_graphs(const std::vector<Contender>& starts,
                                      const Catalogue& catalogue, const Signature& model,
                                      const Case& spec);

/// `start`, more and more exact, as far as a CPU with these `instructions` can run it.
std::vector<Contender> fallbacks_of(const Contender& start, const Catalogue& catalogue,
                                    const Packager& packager,
                                    const Strings& instructions = present_instructions());

/// The most that a search from the plan's contenders grades below fp32. Only one gets fallbacks.
std::size_t count_lossy_candidates(const Plan& plan, const Catalogue& catalogue,
                                   const Packager& packager);

/// `leader` with one change each: a setting of its runtime, or half or a quarter of the threads.
std::vector<Contender> neighbours_of(const Contender& leader, const Catalogue& catalogue,
                                     const Case& spec, const Packager& packager);

/// `leader` with the case's batch cut into equal parts, which run in turn or side by side.
std::vector<Contender> splits_of(const Contender& leader, const Catalogue& catalogue,
                                 const Case& spec);

/// The names of the stacks that are searched for a bundle, for the step's task and device.
Strings shippable_stacks(const Catalogue& catalogue, const Case& step = {});

}  // namespace mlrace
