#pragma once

#include <cstddef>
#include <cstdint>

// What on_demand/torch.cpp makes of LibTorch, which has no stable interface of its own. A bundle
// holds that library and may be opened by any later mlrace, so none of this may change.

extern "C" {

struct MlraceTorch;

/// The result of a call. After a failure, mlrace_torch_error gives the reason.
// NOLINTNEXTLINE(readability-identifier-naming): in C they share one namespace.
enum MlraceTorchStatus : int { kMlraceTorchOk, kMlraceTorchFailed, kMlraceTorchUnsupported };

/// A tensor on the host.
struct MlraceTorchTensor {
  const char* name;
  const char* dtype;  ///< As safetensors spells it.
  const std::int64_t* shape;
  std::size_t rank;
  const void* data;
  std::size_t bytes;
};

const char* mlrace_torch_error();
const char* mlrace_torch_version();

/// `is_package` tells one of AOTInductor from a TorchScript archive.
MlraceTorchStatus mlrace_torch_open(const char* path, bool is_package, int threads, bool on_gpu,
                                    bool in_tf32, MlraceTorch** opened);
void mlrace_torch_close(MlraceTorch* torch);

/// Copies the inputs to the device, in place of the last ones. A package that mlrace has made takes
/// them by name, and any other graph in order.
MlraceTorchStatus mlrace_torch_place(MlraceTorch* torch, const MlraceTorchTensor* inputs,
                                     std::size_t count);
/// Returns once the outputs are ready.
MlraceTorchStatus mlrace_torch_run(MlraceTorch* torch);
void mlrace_torch_drop_outputs(MlraceTorch* torch);
/// Copies the outputs to the host, in fp32. They last until the next call.
MlraceTorchStatus mlrace_torch_outputs(MlraceTorch* torch, const MlraceTorchTensor** outputs,
                                       std::size_t* count);

/// The settings that took effect.
struct MlraceTorchSettings {
  int threads;
  bool on_gpu;
  bool allows_tf32;
  bool multiplies_in_tf32;
};

MlraceTorchStatus mlrace_torch_settings(MlraceTorch* torch, MlraceTorchSettings* settings);
}
