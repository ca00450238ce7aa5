#pragma once

#include "race/process_runner.hpp"
#include "race/race.hpp"

namespace mlrace {

/// Races a contender's replicas against one of them, which takes the whole batch on its own share
/// of the hardware. `race` is the case's race. Empty if either fails. Throws Interrupted.
Estimate measure_scaling(Race race, const Contender& contender, const WorkerSpec& worker,
                         const CaseResources& resources, const Clock& clock);

}  // namespace mlrace
