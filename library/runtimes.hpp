#pragma once

#include <memory>
#include <vector>

#include "common/decoder.hpp"
#include "formats/manifest.hpp"
#include "mlrace/worker.hpp"

// A bundle is run by the very class that ran it in the race. Both functions throw Error if this
// release has no such runtime.

namespace mlrace::bundle {

/// The manifest's graph. A runtime that compiles for each shape does so for `shapes` at once.
std::unique_ptr<worker::Runtime> load_graph(const Manifest& manifest, const Path& folder,
                                            const std::vector<Shapes>& shapes);
std::unique_ptr<worker::Decoder> load_decoder(const Manifest& manifest, const Path& folder);

}  // namespace mlrace::bundle
