#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "mlrace/worker.hpp"

namespace mlrace::bundle {

constexpr int kColours = 3;

/// Throws Error for an image that would take unduly long to resize.
void require_usual_size(std::int64_t height, std::int64_t width);

/// Upright and in RGB, with the values that Pillow gives it. Throws Error.
worker::Input decode_image(std::span<const std::byte> content, bool whitens_transparent);

}  // namespace mlrace::bundle
