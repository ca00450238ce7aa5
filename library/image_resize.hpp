#pragma once

#include "domain/pipeline.hpp"
#include "mlrace/worker.hpp"

namespace mlrace::bundle {

/// Resizes an image of height x width x 3 bytes, and crops it about the centre.
///
/// It gives the very bytes that Pillow 12 gives, since a last bit can change a close answer.
/// OpenVINO's imitation of Pillow rounds otherwise, and is several times as slow.
worker::Input resize_and_crop(const worker::Input& image, const ImageRules& rules);

}  // namespace mlrace::bundle
