#pragma once

#include <functional>
#include <map>
#include <vector>

#include "app/session.hpp"
#include "store/store.hpp"

namespace mlrace {

using Fields = std::map<std::optional<std::string>, Field>;  ///< By model name.
using Positions = std::vector<std::size_t>;

/// In the order to race them.
Positions unfinished_cases(const Run& run);

/// Whether the cases may still be fitted to the models' inputs, which can change their positions.
enum class Cases { open, fixed };

/// Gets ready the models of these cases, and pins each to the revision that was found.
Fields provision(Run& run, const Positions& positions, Cases cases, const Workshop& workshop);

/// Races and stores the cases, and those that --batch max adds. What stops it early is noted in the
/// session. `on_finish` is given each finished case's position.
void race_cases(Session& session, const Positions& positions, const Fields& fields,
                const Workshop& workshop, const Topology& topology, Store& store,
                const std::function<void(std::size_t)>& on_finish = {});

}  // namespace mlrace
