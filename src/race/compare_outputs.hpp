#pragma once

#include <optional>

#include "core/files.hpp"

namespace mlrace {

/// The largest relative L2 distance between an output in `reference` and its namesake in
/// `candidate`; infinite where either holds a NaN. Two lone outputs are compared whatever their
/// names. Positions that the attention mask in `inputs` marks as padding are left out, since
/// frameworks fill them differently.
///
/// Throws Error if an output is missing, has another shape or cannot be read.
double relative_error(const Path& reference, const Path& candidate,
                      const std::optional<Path>& inputs);

}  // namespace mlrace
