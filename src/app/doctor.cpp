#include "app/doctor.hpp"

#include <chrono>
#include <ctime>

#include "analysis/roofline.hpp"
#include "machine/ceilings.hpp"
#include "machine/resources.hpp"
#include "run/timing_lock.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr double kHarmlessShare = 0.1;

// How much other programs have used the CPUs since it was made.
class LoadMeter {
 public:
  explicit LoadMeter(std::vector<int> cpus) : cpus_(std::move(cpus)), before_(foreign_time()) {}

  [[nodiscard]] double foreign_cores() const {
    return (foreign_time() - before_) / (std::chrono::steady_clock::now() - start_);
  }

 private:
  [[nodiscard]] Seconds foreign_time() const {
    return busy_time(cpus_) - Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  }

  std::vector<int> cpus_;
  Seconds before_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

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
  const LoadMeter meter(topology.cpus);
  report.ceilings.push_back(measure_cpu(topology));
  // A ceiling that is too low would flatter every later result.
  const bool was_disturbed =
      meter.foreign_cores() > kHarmlessShare * static_cast<double>(topology.cpus.size());
  if (was_disturbed) {
    report.hazards.push_back(
        {"the CPU's ceilings are too low and are not kept, since other programs used it meanwhile",
         "run mlrace doctor again when it is quiet"});
  }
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
  report.kept_ceilings = report.ceilings.size() - (was_disturbed ? 1 : 0);
  save_ceilings({report.ceilings.begin() + (was_disturbed ? 1 : 0), report.ceilings.end()},
                context.paths.ceilings);
  return report;
}

}  // namespace mlrace
