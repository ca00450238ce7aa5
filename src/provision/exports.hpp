#pragma once

#include "provision/checkpoint.hpp"

namespace mlrace {

// Graphs for the native runtimes. Each function returns a cached file, and throws Failure.

Path export_graph(const Export& graph, const Checkpoint& checkpoint, const Workshop& workshop,
                  Pythons& pythons);

/// The exported `file` with int8 weights, made by the runtime's own quantizer.
Path quantize_graph(const Path& file, const Export& graph, const Needs& runtime,
                    const Checkpoint& checkpoint, const Workshop& workshop, Pythons& pythons);

}  // namespace mlrace
