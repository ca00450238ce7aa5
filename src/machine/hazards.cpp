#include "machine/hazards.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "machine/kernel_files.hpp"
#include "machine/resources.hpp"
#include "support/paths.hpp"

namespace mlrace {
namespace {

using Hazards = std::vector<Hazard>;

std::string word_in(const Path& file) { return std::string(trim(read_kernel_file(file))); }

void check_load(const Topology& topology, Hazards& hazards) {
  constexpr Seconds kLook{0.5};
  constexpr double kNoticeableCores = 0.2;
  const Seconds before = busy_time(topology.cpus);
  std::this_thread::sleep_for(kLook);
  if (const double busy = (busy_time(topology.cpus) - before) / kLook; busy >= kNoticeableCores) {
    hazards.push_back({fmt::format("other programs keep {:.1f} cores busy", busy), "stop them"});
  }
  if (const auto quota = cpu_quota(); quota && *quota < topology.machine.cores) {
    hazards.push_back({fmt::format("the container may use only {:.1f} of its cores", *quota),
                       "give it whole cores, or keep --threads within that"});
  }
}

void check_clock(const Topology& topology, const Path& root, Hazards& hazards) {
  const Path cpus = root / "sys/devices/system/cpu";
  const std::string governor =
      word_in(cpus / fmt::format("cpu{}/cpufreq/scaling_governor", topology.cpus.front()));
  if (!governor.empty() && governor != "performance") {
    hazards.push_back({fmt::format("the governor '{}' varies the clock with the load", governor),
                       "cpupower frequency-set -g performance"});
  }
  if (word_in(cpus / "cpufreq/boost") == "1" || word_in(cpus / "intel_pstate/no_turbo") == "0") {
    hazards.push_back({"turbo varies the clock with the temperature",
                       "compare within a run, whose rounds are paired"});
  }
  std::error_code ignored;
  for (const auto& supply :
       std::filesystem::directory_iterator(root / "sys/class/power_supply", ignored)) {
    // A mouse has a battery too.
    if (word_in(supply.path() / "status") == "Discharging" &&
        word_in(supply.path() / "scope") != "Device") {
      hazards.push_back({"it runs on its battery", "plug it in"});
      break;
    }
  }
  if (read_kernel_file(root / "proc/cpuinfo").find(" hypervisor") != std::string::npos) {
    hazards.push_back({"it is a virtual machine, whose speed drifts with its neighbours",
                       "compare within a run, whose rounds are paired"});
  }
}

void check_memory(const Path& root, Hazards& hazards) {
  const std::string memory = read_kernel_file(root / "proc/meminfo");
  const auto bytes = [&](std::string_view key) {
    return number_after(memory, key).value_or(0) * kKiB;
  };
  if (const Bytes swapped = bytes("SwapTotal:") - bytes("SwapFree:"); swapped > kGiB) {
    hazards.push_back(
        {fmt::format("{} is swapped out", format_bytes(swapped)), "free some memory"});
  }
  if (bytes("MemAvailable:") < 2 * kGiB) {
    hazards.push_back(
        {fmt::format("only {} of memory is free", format_bytes(bytes("MemAvailable:"))),
         "free some, or contenders will race in groups"});
  }
}

void check_variables(Hazards& hazards) {
  for (const char* name : {"LD_PRELOAD", "OMP_WAIT_POLICY", "OMP_PROC_BIND", "KMP_AFFINITY",
                           "GOMP_CPU_AFFINITY", "ONEDNN_MAX_CPU_ISA", "ATEN_CPU_CAPABILITY",
                           "XLA_FLAGS", "CUDA_LAUNCH_BLOCKING", "NVIDIA_TF32_OVERRIDE"}) {
    if (environment_variable(name)) {
      hazards.push_back({fmt::format("{} is set, and does not affect all stacks alike", name),
                         "unset it, unless production has it too"});
    }
  }
}

void check_cards(const Topology& topology, Hazards& hazards) {
  for (std::size_t index = 0; index < topology.cards.size(); ++index) {
    const Card& card = topology.cards[index];
    if (const Bytes used = card.memory().used; used > Card::kIdleUse) {
      hazards.push_back(
          {fmt::format("other programs hold {} of cuda:{}", format_bytes(used), index),
           "stop them; nvidia-smi lists them"});
    }
    if (const Strings reasons = card.throttled_by(); !reasons.empty()) {
      hazards.push_back({fmt::format("cuda:{} is throttled by {}", index, enumerate(reasons)),
                         "check its cooling and power"});
    }
  }
}

}  // namespace

bool lacks_instructions_for(const Precision& precision, const std::string& cpuinfo) {
  // The kernel's names for the features, on x86 and on Arm.
  Strings features;
  if (precision == Precision::bf16 || precision == Precision::mixed_bf16) {
    features = {"avx512_bf16", "amx_bf16", "bf16"};
  } else if (precision == Precision::fp16 || precision == Precision::mixed_fp16) {
    features = {"avx512_fp16", "amx_fp16", "asimdhp"};
  }
  const auto is_listed = [&](const std::string& feature) {
    return cpuinfo.find(" " + feature) != std::string::npos;
  };
  return !features.empty() && !cpuinfo.empty() && std::ranges::none_of(features, is_listed);
}

Hazards find_hazards(const Topology& topology, const Path& root) {
  Hazards hazards;
  check_load(topology, hazards);
  check_clock(topology, root, hazards);
  check_memory(root, hazards);
  check_variables(hazards);
  check_cards(topology, hazards);
  return hazards;
}

}  // namespace mlrace
