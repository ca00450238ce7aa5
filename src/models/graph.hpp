#pragma once

#include "models/model_source.hpp"

namespace mlrace {

/// A graph that the user exported: ONNX, OpenVINO, TorchScript, a .pt2 program, GGUF or a
/// SavedModel.
const ModelSource& graph_source();

}  // namespace mlrace
