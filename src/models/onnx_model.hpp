#pragma once

#include "models/model_source.hpp"

namespace mlrace {

/// An .onnx file that answers the user's data. Unlike a finished graph, it is converted and
/// quantized, and has the head and the processor that the files beside it describe.
const ModelSource& onnx_model_source();

}  // namespace mlrace
