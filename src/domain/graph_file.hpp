#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"

namespace mlrace {

/// "onnx", "openvino", "torchscript", "pt2", "gguf" or "saved_model", if `path` is named like one.
std::optional<std::string> graph_format(const Path& path);

}  // namespace mlrace
