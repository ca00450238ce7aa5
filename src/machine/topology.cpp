#include "machine/topology.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include <hwloc.h>
#include <sys/utsname.h>

#include "machine/kernel_files.hpp"
#include "machine/resources.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

using Hardware = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Hardware load_hardware() {
  // Its plugins probe displays and accelerators, which is slow and of no use here.
  setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 1);
  hwloc_topology_t raw = nullptr;
  const bool created = hwloc_topology_init(&raw) == 0;
  unsetenv("HWLOC_PLUGINS_PATH");
  Hardware hardware(raw, &hwloc_topology_destroy);
  constexpr auto kOwnCpusOnly =
      HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING;
  if (!created || hwloc_topology_set_flags(raw, kOwnCpusOnly) != 0 ||
      hwloc_topology_load(raw) != 0) {
    throw Error("cannot read the machine's topology: {}", last_system_error());
  }
  return hardware;
}

std::string cpu_name(hwloc_obj_t cpu) {
  for (hwloc_obj_t part = cpu; part != nullptr; part = part->parent) {
    if (const char* name = hwloc_obj_get_info_by_name(part, "CPUModel")) {
      return std::string(trim(name));
    }
  }
  return "unknown CPU";
}

}  // namespace

Topology Topology::detect() {
  const Hardware hardware = load_hardware();
  Topology topology;
  Machine& machine = topology.machine;

  std::map<hwloc_obj_t, int> threads_of_core;
  std::multimap<int, int> cpus_by_sibling_rank;
  hwloc_obj_t cpu = nullptr;
  while ((cpu = hwloc_get_next_obj_by_type(hardware.get(), HWLOC_OBJ_PU, cpu)) != nullptr) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hardware.get(), HWLOC_OBJ_CORE, cpu);
    cpus_by_sibling_rank.emplace(threads_of_core[core != nullptr ? core : cpu]++, cpu->os_index);
    if (machine.cpu.empty()) machine.cpu = cpu_name(cpu);
  }
  for (const auto& [rank, index] : cpus_by_sibling_rank) topology.cpus.push_back(index);

  for (const hwloc_obj_type_t level : {HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE}) {
    Bytes size = 0;
    hwloc_obj_t cache = nullptr;
    while ((cache = hwloc_get_next_obj_by_type(hardware.get(), level, cache)) != nullptr) {
      size += cache->attr->cache.size;
    }
    topology.cache = std::max(topology.cache, size);
  }

  utsname system{};
  uname(&system);
  machine.host = std::data(system.nodename);
  machine.os = fmt::format("{} {}", std::data(system.sysname), std::data(system.release));
  machine.architecture = std::data(system.machine);
  machine.cores = static_cast<int>(threads_of_core.size());
  machine.logical_cpus = static_cast<int>(topology.cpus.size());
  machine.memory_mib =
      number_after(read_kernel_file("/proc/meminfo"), "MemTotal:").value_or(0) * kKiB / kMiB;

  const double quota = cpu_quota().value_or(machine.cores);
  topology.default_threads = std::clamp(static_cast<int>(std::floor(quota)), 1, machine.cores);
  return topology;
}

void Topology::find_cards() {
  cards = Card::find_all();
  for (const Card& card : cards) machine.gpus.push_back(card.description());
}

void Topology::find_cards_for(const std::vector<Case>& cases) {
  for (const Case& spec : cases) {
    if (!spec.on_gpu()) continue;
    try {
      if (cards.empty()) find_cards();
    } catch (const Error& error) {
      throw InputError("there is no GPU for --device {}: {}; use --device cpu", spec.device.name(),
                       error.what());
    }
    if (spec.gpu_index() >= cards.size()) {
      throw InputError("there is no {} among this machine's {}; they count from cuda:0",
                       spec.device.name(), count_of(cards.size(), "GPU"));
    }
    if (spec.gpu_index() + static_cast<std::size_t>(spec.replicas) > cards.size()) {
      throw InputError("{} replicas need a card each from {} on, and this machine has {}",
                       spec.replicas, spec.device.name(), count_of(cards.size(), "GPU"));
    }
  }
}

std::vector<int> Topology::cpus_for(int threads) const {
  return {cpus.begin(), cpus.begin() + std::min(threads, machine.logical_cpus)};
}

std::string processor_identity() {
  for (const std::string& line : split(read_kernel_file("/proc/cpuinfo"), '\n')) {
    if (line.starts_with("flags") || line.starts_with("Features")) return line;
  }
  return "";
}

Path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace mlrace
