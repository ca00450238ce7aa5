#include <atomic>
#include <thread>

#include <sched.h>

#include "machine/best_rate.hpp"
#include "machine/ceilings.hpp"
#include "machine/cpu_kernels.hpp"
#include "machine/resources.hpp"

namespace mlrace {
namespace {

// Runs `work(place)` on each of the CPUs at once, and adds up what they return.
template <typename Work>
double on_each(const std::vector<int>& cpus, Work work) {
  std::atomic<double> total = 0;
  std::vector<std::jthread> threads;
  threads.reserve(cpus.size());
  for (std::size_t place = 0; place < cpus.size(); ++place) {
    threads.emplace_back([&, place] {
      cpu_set_t only{};
      CPU_SET(static_cast<std::size_t>(cpus[place]), &only);
      sched_setaffinity(0, sizeof only, &only);
      total += work(place);
    });
  }
  threads.clear();
  return total;
}

double peak_rate(const std::vector<int>& cpus) {
  constexpr std::size_t kPasses = 20'000'000;  // Some 50 ms, far beyond the start of a thread.
  return best_rate([&] {
    return on_each(cpus, [](std::size_t /*place*/) {
      const Arithmetic done = multiply_add(kPasses);
      return done.result > 0 ? done.flops : 0;
    });
  });
}

double bandwidth(const std::vector<int>& cpus, Bytes cache) {
  constexpr Bytes kTimesTheCache = 16;
  const Bytes size = std::min(std::max(kTimesTheCache * cache, 512 * kMiB), spare_memory() / 2);
  // Each thread fills its own part, which puts it in the memory nearest to that thread.
  std::vector<std::vector<float>> parts(cpus.size());
  on_each(cpus, [&](std::size_t place) {
    parts[place].assign(size / sizeof(float) / cpus.size(), 1);
    return 0.0;
  });
  return best_rate([&] {
    return on_each(cpus, [&](std::size_t place) {
      const std::span part(parts[place]);
      return add_up(part) > 0 ? static_cast<double>(part.size_bytes()) : 0;
    });
  });
}

}  // namespace

Ceiling measure_cpu(const Topology& topology) {
  return {.device = {DeviceType::cpu},
          .hardware = topology.machine.cpu,
          .cores = topology.machine.cores,
          .flop_per_s = peak_rate(topology.cpus),
          .bytes_per_s = bandwidth(topology.cpus, topology.cache),
          .cache_bytes = topology.cache};
}

}  // namespace mlrace
