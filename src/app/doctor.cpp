#include "app/doctor.hpp"

#include <chrono>
#include <ctime>

#include "analysis/roofline.hpp"
#include "machine/ceilings.hpp"
#include "machine/kernel_files.hpp"
#include "machine/resources.hpp"
#include "provision/environment.hpp"
#include "provision/python_pool.hpp"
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

struct TimeProducts {
  std::string device;
  Strings precisions;
  int size = 0;
  MLRACE_REQUEST("time_products", device, precisions, size)
};

struct ProductRates {
  std::map<std::string, double> flop_per_s;
  MLRACE_FIELDS(flop_per_s)
};

// By the device's name. It installs nothing, since PyTorch takes gigabytes.
std::map<std::string, ProductRates> time_reduced_products(std::optional<Path> python,
                                                          std::span<const std::size_t> cards,
                                                          const Topology& topology,
                                                          const Context& context) {
  constexpr int kSizeOnCpu = 2048;
  constexpr int kSizeOnGpu = 8192;
  std::vector<TimeProducts> requests;
  if (!lacks_instructions_for(Precision::bf16, read_kernel_file("/proc/cpuinfo")))
    requests.push_back({"cpu", {"bf16"}, kSizeOnCpu});
  for (const std::size_t index : cards)
    requests.push_back({fmt::format("cuda:{}", index), {"tf32", "bf16", "fp16"}, kSizeOnGpu});
  if (requests.empty()) return {};

  const Plan plan{
      .cases = {{.device = {topology.cards.empty() ? DeviceType::cpu : DeviceType::cuda}}}};
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{plan,
                           context.catalogue,
                           context.paths,
                           cache,
                           context.progress,
                           *context.launcher,
                           topology.machine.gpus};
  if (!python) {
    const Environment environment = environment_for(std::string(Catalogue::kReference), setup);
    if (!cache.has(environment_key(environment, {}, context.paths)))
      throw Error("PyTorch is not installed yet; race a model first, or give --python");
    python = obtain_environment(environment, {}, setup);
  }
  PythonPool pythons(setup);
  std::map<std::string, ProductRates> rates;
  for (const TimeProducts& request : requests)
    rates[request.device] = pythons.ask<ProductRates>(*python, request);
  return rates;
}

}  // namespace

MachineReport check_machine(const std::optional<Path>& python, const Context& context) {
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
  // A card that is in use would give a wrong figure, and its user a surprise.
  std::vector<std::size_t> idle_cards;
  for (std::size_t index = 0; index < topology.cards.size(); ++index) {
    if (topology.cards[index].memory().used <= Card::kIdleUse) idle_cards.push_back(index);
  }
  std::map<std::string, ProductRates> reduced;
  try {
    reduced = time_reduced_products(python, idle_cards, topology, context);
  } catch (const Error& error) {
    report.why_only_fp32 = error.what();
  }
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
  for (const std::size_t index : idle_cards) {
    try {
      report.ceilings.push_back(measure_gpu(topology, index));
    } catch (const Error& error) {
      report.hazards.push_back(
          {fmt::format("cuda:{} does not compute: {}", index, error.what()), "check the driver"});
    }
  }
  for (Ceiling& ceiling : report.ceilings)
    ceiling.reduced_flop_per_s = reduced[ceiling.device.name()].flop_per_s;
  report.kept_ceilings = report.ceilings.size() - (was_disturbed ? 1 : 0);
  save_ceilings({report.ceilings.begin() + (was_disturbed ? 1 : 0), report.ceilings.end()},
                context.paths.ceilings);
  return report;
}

}  // namespace mlrace
