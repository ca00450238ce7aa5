#pragma once

#include "mlrace/worker.hpp"

namespace mlrace::openvino {

/// Loads a graph whose step is one run of it, on the CPU.
std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request);

}  // namespace mlrace::openvino
