#include "onnxruntime/providers.hpp"

#include <array>
#include <cstdlib>
#include <string_view>

#include <fmt/core.h>

#include "common/request.hpp"
#include "common/worker_error.hpp"

namespace mlrace::ort {
namespace {

std::string_view name_of(Provider provider) {
  if (provider == Provider::tensorrt) return "TensorrtExecutionProvider";
  return provider == Provider::cuda ? "CUDAExecutionProvider" : "CPUExecutionProvider";
}

bool is_heavy(std::string_view type) {
  constexpr std::array kHeavy{"MatMul", "Gemm", "Conv", "Attention",
                              "Einsum", "LSTM", "GRU",  "MoE"};
  return std::ranges::any_of(
      kHeavy, [&](const char* part) { return type.find(part) != std::string_view::npos; });
}

void append_tensorrt(const Api& api, SessionOptions* options, const std::string& precision) {
  // TensorRT has no other switch for it.
  if (precision != "tf32") setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
  const auto own = api.make(kCreateTensorRTProviderOptions, kReleaseTensorRTProviderOptions);
  const std::array keys{"trt_fp16_enable", "trt_bf16_enable"};
  const std::array values{precision == "mixed-fp16" ? "1" : "0",
                          precision == "mixed-bf16" ? "1" : "0"};
  api.call(kUpdateTensorRTProviderOptions, own.get(), keys.data(), values.data(), keys.size());
  api.call(kSessionOptionsAppendExecutionProvider_TensorRT_V2, options, own.get());
}

void append_cuda(const Api& api, SessionOptions* options, const std::string& precision) {
  const auto own = api.make(kCreateCUDAProviderOptions, kReleaseCUDAProviderOptions);
  // By default it doubles its pool whenever that is full, which would count as memory in use.
  const std::array keys{"use_tf32", "arena_extend_strategy"};
  const std::array values{precision == "tf32" ? "1" : "0", "kSameAsRequested"};
  api.call(kUpdateCUDAProviderOptions, own.get(), keys.data(), values.data(), keys.size());
  api.call(kSessionOptionsAppendExecutionProvider_CUDA_V2, options, own.get());
}

}  // namespace

Provider provider_for(const worker::LoadRequest& request) {
  if (worker::parse_device(request) == worker::Device::cpu) return Provider::cpu;
  return request.mode == "tensorrt" ? Provider::tensorrt : Provider::cuda;
}

void append_gpu_provider(const Api& api, SessionOptions* options,
                         const worker::LoadRequest& request) try {
  // TensorRT leaves to CUDA the nodes that it lacks.
  if (provider_for(request) == Provider::tensorrt) append_tensorrt(api, options, request.precision);
  append_cuda(api, options, request.precision);
} catch (const worker::WorkerError& error) {
  throw worker::Unsupported("ONNX Runtime cannot use " +
                            std::string(name_of(provider_for(request))) +
                            ", and would run on the CPU: " + error.what());
}

void record_placement(const Api& api, SessionOptions* options) {
  api.call(kAddSessionConfigEntry, options, "session.record_ep_graph_assignment_info", "1");
}

void require_placed_on(Provider provider, const Api& api, const Session* session) {
  const EpAssignedSubgraph* const* parts = nullptr;
  const auto part_count = api.get<std::size_t>(kSession_GetEpGraphAssignmentInfo, session, &parts);
  for (const EpAssignedSubgraph* part : std::span(parts, part_count)) {
    const std::string place = api.get<const char*>(kEpAssignedSubgraph_GetEpName, part);
    if (place == name_of(provider)) continue;
    const EpAssignedNode* const* nodes = nullptr;
    const auto node_count = api.get<std::size_t>(kEpAssignedSubgraph_GetNodes, part, &nodes);
    for (const EpAssignedNode* node : std::span(nodes, node_count)) {
      const std::string type = api.get<const char*>(kEpAssignedNode_GetOperatorType, node);
      if (is_heavy(type))
        throw worker::Unsupported(fmt::format("its {} would fall back to {}", type, place));
    }
  }
}

}  // namespace mlrace::ort
