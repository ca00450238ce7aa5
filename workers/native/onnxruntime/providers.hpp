#pragma once

#include "mlrace/worker.hpp"
#include "onnxruntime/api.hpp"

namespace mlrace::ort {

/// What runs a graph's nodes.
enum class Provider { cpu, cuda, tensorrt };

/// From the request's device and mode. Throws Unsupported.
Provider provider_for(const worker::LoadRequest& request);

/// Has the session run on the GPU, in the request's precision. Throws Unsupported if it cannot.
void append_gpu_provider(const Api& api, SessionOptions* options,
                         const worker::LoadRequest& request);

/// Has the session keep where it puts each node, for `require_placed_on`.
void record_placement(const Api& api, SessionOptions* options);

/// Throws Unsupported if a product or a convolution has fallen back to another provider. Work on
/// shapes always stays on the CPU, and does not count.
void require_placed_on(Provider provider, const Api& api, const Session* session);

}  // namespace mlrace::ort
