#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/topology.hpp"
#include "race/worker_pool.hpp"
#include "run/outcome.hpp"
#include "run/provisioner.hpp"
#include "store/store.hpp"

namespace mlrace {

using PreparedModels = std::map<std::optional<std::string>, PreparedModel>;  ///< By model name.
using Positions = std::vector<std::size_t>;

/// In the order to race them.
Positions unfinished_cases(const Run& run);
/// Those, and with a further budget also the unresolved races, which can go on.
Positions cases_to_measure(const Run& run, std::optional<Seconds> further_budget);

/// What `race_cases` is to do.
struct Agenda {
  Positions positions;
  std::optional<Seconds> budget;  ///< For each case, in place of the plan's.
  WorkerPool* workers = nullptr;  ///< For a caller that keeps them from one run to the next.
};

/// Whether the cases may still be fitted to the models' inputs, which can change their positions.
enum class CaseList { open, fixed };

/// Gets ready the models of these cases, and pins each to the revision that was found.
PreparedModels provision(Run& run, const Positions& positions, CaseList cases,
                         const SetupContext& setup);

/// Races and stores the cases, and those that --batch max adds. One that has finished goes on from
/// its samples. What stops it early is noted in the outcome. `on_finish` is given each finished
/// case's position.
void race_cases(RunOutcome& ended, const Agenda& agenda, const PreparedModels& prepared_models,
                const SetupContext& setup, const Topology& topology, Store& store,
                const std::function<void(std::size_t)>& on_finish = {});

}  // namespace mlrace
