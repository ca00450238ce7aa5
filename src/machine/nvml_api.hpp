#pragma once

#include <cstdint>

#include "support/shared_library.hpp"

// The part of NVML's C interface that mlrace calls. It is declared here so that mlrace builds
// without the CUDA toolkit. tests/stacks/test_c_interfaces.py checks it against nvml.h.
namespace mlrace::nvml {

/// What an nvmlDevice_t points to.
struct Device;

/// nvmlMemory_v2_t, in bytes.
struct Memory {
  unsigned version = sizeof(Memory) | (2U << 24U);
  std::uint64_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

/// nvmlProcessInfo_t.
struct Process {
  unsigned pid = 0;
  std::uint64_t used = 0;  ///< Bytes, or kNotAvailable.
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

constexpr int kSuccess = 0;
constexpr int kNotSupported = 3;
constexpr std::uint64_t kNotAvailable = UINT64_MAX;

// The bits of the reasons for which a card lowers its clocks.
constexpr std::uint64_t kPowerLimit = 0x04;
constexpr std::uint64_t kHeat = 0x60;
constexpr std::uint64_t kHardwareSlowdown = 0x88;

constexpr CFunction<int()> kInit{"nvmlInit_v2"};
constexpr CFunction<const char*(int)> kErrorString{"nvmlErrorString"};
constexpr CFunction<int(char*, unsigned)> kDriverVersion{"nvmlSystemGetDriverVersion"};
constexpr CFunction<int(int*)> kCudaVersion{"nvmlSystemGetCudaDriverVersion_v2"};

constexpr CFunction<int(unsigned*)> kCountCards{"nvmlDeviceGetCount_v2"};
constexpr CFunction<int(unsigned, Device**)> kCardByIndex{"nvmlDeviceGetHandleByIndex_v2"};
constexpr CFunction<int(const char*, Device**)> kCardByUuid{"nvmlDeviceGetHandleByUUID"};

constexpr CFunction<int(Device*, unsigned*)> kMostPartitions{"nvmlDeviceGetMaxMigDeviceCount"};
constexpr CFunction<int(Device*, unsigned, Device**)> kPartitionByIndex{
    "nvmlDeviceGetMigDeviceHandleByIndex"};
constexpr CFunction<int(Device*, Device**)> kCardOfPartition{
    "nvmlDeviceGetDeviceHandleFromMigDeviceHandle"};

constexpr CFunction<int(Device*, char*, unsigned)> kName{"nvmlDeviceGetName"};
constexpr CFunction<int(Device*, char*, unsigned)> kUuid{"nvmlDeviceGetUUID"};
constexpr CFunction<int(Device*, int*, int*)> kCapability{"nvmlDeviceGetCudaComputeCapability"};
constexpr CFunction<int(Device*, Memory*)> kMemory{"nvmlDeviceGetMemoryInfo_v2"};
constexpr CFunction<int(Device*, unsigned*, Process*)> kProcesses{
    "nvmlDeviceGetComputeRunningProcesses_v3"};
constexpr CFunction<int(Device*, std::uint64_t*)> kMillijoules{
    "nvmlDeviceGetTotalEnergyConsumption"};
constexpr CFunction<int(Device*, std::uint64_t*)> kClockReasons{
    "nvmlDeviceGetCurrentClocksEventReasons"};
/// The same function in older drivers.
constexpr CFunction<int(Device*, std::uint64_t*)> kThrottleReasons{
    "nvmlDeviceGetCurrentClocksThrottleReasons"};

}  // namespace mlrace::nvml
