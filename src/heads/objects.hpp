#pragma once

#include <array>
#include <span>
#include <vector>

namespace mlrace::heads {

constexpr std::size_t kCoordinates = 4;

/// Something that a model has found in an image.
struct Detection {
  std::size_t label = 0;
  double probability = 0;
  /// Left, top, right and bottom, as shares of the image.
  std::array<double, kCoordinates> corners{};
};

/// Each row of `width` values has a query's logits, and then its box's centre, width and height.
/// The likeliest come first, and no more than there are queries. Where each class has a sigmoid,
/// `takes_each_class` lets one query give several.
std::vector<Detection> detections_in(std::span<const double> rows, std::size_t width,
                                     std::size_t classes, bool takes_each_class = true);

}  // namespace mlrace::heads
