#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "support/units.hpp"

namespace mlrace {

/// Memory that can be taken safely: 90% of what is available without swapping, within the
/// container's limit if there is one.
Bytes spare_memory();

/// How many CPUs' worth of time the container may use, if it is limited.
std::optional<double> cpu_quota();

/// Time that these CPUs have spent working since boot, or have lost to the hypervisor.
Seconds busy_time(std::span<const int> cpus);

/// How many processes the kernel has killed for lack of memory since boot.
std::uint64_t out_of_memory_kills();

}  // namespace mlrace
