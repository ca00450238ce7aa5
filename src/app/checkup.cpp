#include "app/checkup.hpp"

#include "app/machine_turn.hpp"
#include "app/roofline.hpp"
#include "machine/ceilings.hpp"
#include "support/error.hpp"

namespace mlrace {

Checkup check_machine(const Context& context) {
  MachineTurn turn(context);
  turn.take_for_timing();
  Topology topology = Topology::detect();
  Checkup checkup{.vector_instructions = vector_instructions(), .compiler = find_compiler()};
  try {
    topology.find_cards();
  } catch (const Error& error) {
    checkup.why_no_gpu = error.what();
  }
  checkup.machine = topology.machine;
  context.progress.stage("Measuring the machine's ceilings");
  checkup.hazards = find_hazards(topology);
  checkup.ceilings.push_back(measure_cpu(topology));
  for (std::size_t index = 0; index < topology.cards.size(); ++index) {
    // A card that is in use would give a wrong figure, and its user a surprise.
    if (topology.cards[index].memory().used > Card::kIdleUse) continue;
    try {
      checkup.ceilings.push_back(measure_gpu(topology, index));
    } catch (const Error& error) {
      checkup.hazards.push_back(
          {fmt::format("cuda:{} does not compute: {}", index, error.what()), "check the driver"});
    }
  }
  save_ceilings(checkup.ceilings, context.paths.ceilings);
  return checkup;
}

}  // namespace mlrace
