#pragma once

#include <memory>

#include "mlrace/worker.hpp"

namespace mlrace::libtorch {

/// The request's `runtime` is the binding, and its `mode` is "script" or "aoti".
std::unique_ptr<worker::Runtime> load_graph(const worker::LoadRequest& request);

}  // namespace mlrace::libtorch
