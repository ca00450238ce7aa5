#pragma once

#include "mlrace/worker.hpp"

namespace mlrace::openvino {

/// Loads a graph whose step is one run of it. Its first step on a shape may compile.
std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request);

/// The same, compiled at once for each of `shapes`. `extension` is a library of further operators,
/// if the graph needs one.
std::unique_ptr<worker::Runtime> load_compiled(const worker::LoadRequest& request,
                                               const std::vector<Shapes>& shapes,
                                               const Path& extension = {});

}  // namespace mlrace::openvino
