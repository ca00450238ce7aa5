#pragma once

#include <cstddef>
#include <cstdint>

#include "support/shared_library.hpp"

// The part of the CUDA driver's C interface that mlrace calls. It is declared here so that mlrace
// builds without the CUDA toolkit. tests/stacks/test_c_interfaces.py checks it against cuda.h.
namespace mlrace::cuda {

// What a CUcontext, CUfunction, CUmodule and CUstream point to.
struct Context;
struct Kernel;
struct Module;
struct Stream;

/// CUdeviceptr.
using Address = std::uint64_t;

/// CUdevice_attribute.
enum class Attribute { multiprocessors = 16, l2_cache_bytes = 38 };

constexpr int kSuccess = 0;

constexpr CFunction<int(unsigned)> kInit{"cuInit"};
constexpr CFunction<int(int*, Attribute, int)> kGetAttribute{"cuDeviceGetAttribute"};

constexpr CFunction<int(Context**, int)> kRetainContext{"cuDevicePrimaryCtxRetain"};
constexpr CFunction<int(int)> kReleaseContext{"cuDevicePrimaryCtxRelease_v2"};
constexpr CFunction<int(Context*)> kSetContext{"cuCtxSetCurrent"};
constexpr CFunction<int()> kSynchronize{"cuCtxSynchronize"};

constexpr CFunction<int(Address*, std::size_t)> kAllocate{"cuMemAlloc_v2"};
constexpr CFunction<int(Address, unsigned, std::size_t)> kFill{"cuMemsetD32_v2"};
constexpr CFunction<int(Address, Address, std::size_t)> kCopy{"cuMemcpyDtoD_v2"};

constexpr CFunction<int(Module**, const void*)> kLoadModule{"cuModuleLoadData"};
constexpr CFunction<int(Kernel**, Module*, const char*)> kGetKernel{"cuModuleGetFunction"};
/// Takes the grid's three extents, a block's three, and the bytes of shared memory.
constexpr CFunction<int(Kernel*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, Stream*, void**, void**)>
    kLaunch{"cuLaunchKernel"};

}  // namespace mlrace::cuda
