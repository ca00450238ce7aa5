#pragma once

#include "worker/worker.hpp"

namespace mlrace::openvino {

std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request);

}  // namespace mlrace::openvino
