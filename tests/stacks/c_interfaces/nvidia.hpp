#pragma once

// Checks our records and numbers against NVIDIA's headers. The test adds the functions.

#include <cuda.h>
#include <nvml.h>

#include "machine/cuda_api.hpp"
#include "machine/nvml_api.hpp"
#include "same_abi.hpp"

using namespace mlrace;

STANDS_FOR(nvml::Device, nvmlDevice_st);
SAME_RECORD(nvml::Memory, nvmlMemory_v2_t);
SAME_MEMBER(nvml::Memory, version, nvmlMemory_v2_t, version);
SAME_MEMBER(nvml::Memory, total, nvmlMemory_v2_t, total);
SAME_MEMBER(nvml::Memory, free, nvmlMemory_v2_t, free);
SAME_MEMBER(nvml::Memory, used, nvmlMemory_v2_t, used);
SAME_RECORD(nvml::Process, nvmlProcessInfo_t);
SAME_MEMBER(nvml::Process, pid, nvmlProcessInfo_t, pid);
SAME_MEMBER(nvml::Process, used, nvmlProcessInfo_t, usedGpuMemory);

static_assert(nvml::Memory{}.version == nvmlMemory_v2);
static_assert(nvml::kSuccess == NVML_SUCCESS);
static_assert(nvml::kNotSupported == NVML_ERROR_NOT_SUPPORTED);
static_assert(nvml::kNotAvailable == static_cast<std::uint64_t>(NVML_VALUE_NOT_AVAILABLE));
static_assert(nvml::kPowerLimit == nvmlClocksEventReasonSwPowerCap);
static_assert(nvml::kHeat ==
              (nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown));
static_assert(nvml::kHardwareSlowdown ==
              (nvmlClocksThrottleReasonHwSlowdown | nvmlClocksThrottleReasonHwPowerBrakeSlowdown));

STANDS_FOR(cuda::Context, CUctx_st);
STANDS_FOR(cuda::Kernel, CUfunc_st);
STANDS_FOR(cuda::Module, CUmod_st);
STANDS_FOR(cuda::Stream, CUstream_st);

static_assert(cuda::kSuccess == CUDA_SUCCESS);
static_assert(static_cast<int>(cuda::Attribute::multiprocessors) ==
              CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(static_cast<int>(cuda::Attribute::l2_cache_bytes) ==
              CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
