#pragma once

#include "models/model_source.hpp"

namespace mlrace {

/// A graph that the user exported: ONNX, OpenVINO, TorchScript, a .pt2 program, GGUF or a
/// SavedModel.
const ModelSource& graph_source();

/// The model's graph file, or else a copy of it. Runtimes refuse weights that lie beside a graph
/// as links to another folder, as they do in the Hub's cache.
Path loadable_graph(const ModelJob& job);

}  // namespace mlrace
