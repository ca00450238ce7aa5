#include "app/doctor.hpp"

#include "analysis/roofline.hpp"
#include "machine/ceilings.hpp"
#include "run/timing_lock.hpp"
#include "support/error.hpp"

namespace mlrace {

MachineReport check_machine(const Context& context) {
  TimingLock timing_lock(context);
  timing_lock.take_for_timing();
  Topology topology = Topology::detect();
  MachineReport report{.vector_instructions = vector_instructions(), .compiler = find_compiler()};
  try {
    topology.find_cards();
  } catch (const Error& error) {
    report.why_no_gpu = error.what();
  }
  report.machine = topology.machine;
  context.progress.stage("Measuring the machine's ceilings");
  report.hazards = find_hazards(topology);
  report.ceilings.push_back(measure_cpu(topology));
  for (std::size_t index = 0; index < topology.cards.size(); ++index) {
    // A card that is in use would give a wrong figure, and its user a surprise.
    if (topology.cards[index].memory().used > Card::kIdleUse) continue;
    try {
      report.ceilings.push_back(measure_gpu(topology, index));
    } catch (const Error& error) {
      report.hazards.push_back(
          {fmt::format("cuda:{} does not compute: {}", index, error.what()), "check the driver"});
    }
  }
  save_ceilings(report.ceilings, context.paths.ceilings);
  return report;
}

}  // namespace mlrace
