#pragma once

#include "common/decoder.hpp"

namespace mlrace::openvino {

/// Loads a graph whose step is one run of it. Its first step on a shape may compile.
std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request);

/// The same, compiled at once for each of `shapes`. `extension` is a library of further operators,
/// if the graph needs one.
std::unique_ptr<worker::Runtime> load_compiled(const worker::LoadRequest& request,
                                               const std::vector<Shapes>& shapes,
                                               const Path& extension = {});

/// Loads a decoder that keeps its key-value cache as state.
std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request);

}  // namespace mlrace::openvino
