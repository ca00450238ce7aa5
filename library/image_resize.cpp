#include "image_resize.hpp"

#include <climits>
#include <cmath>
#include <numeric>

#include "encoded.hpp"

namespace mlrace::bundle {
namespace {

using Pixel = std::array<unsigned char, 3>;

constexpr int kWeightBits = 22;  // Pillow's fixed point.

// A new pixel is a weighted sum of the old ones from `first` on.
struct Taps {
  std::int64_t first = 0;
  std::vector<std::int32_t> weights;
};

ImageSize resized(const ImageSize& old, const ImageRules& rules) {
  if (!rules.shortest_edge) return rules.size.value_or(old);
  ImageSize size;
  std::ranges::transform(old, size.begin(), [&](std::int64_t side) {
    const std::int64_t scaled = side * *rules.shortest_edge / std::ranges::min(old);
    if (!rules.longest_edge) return scaled;
    const double most = static_cast<double>(side * *rules.longest_edge) /
                        static_cast<double>(std::ranges::max(old));
    return std::max<std::int64_t>(std::min<std::int64_t>(scaled, std::llrint(most)), 1);
  });
  return size;
}

// A triangle, or Catmull and Rom's spline as the sum of two pieces that end at 1 and at 2.
double filter_at(double distance, bool is_bicubic) {
  const double near = std::max(1 - distance, 0.0);
  const double far = std::max(2 - distance, 0.0);
  return is_bicubic ? far * far * (far - 1) / 2 - near * near * (2 * near - 1) : near;
}

Taps taps_around(double centre, double stretch, std::int64_t old, bool is_bicubic) {
  const double reach = is_bicubic ? 2 * stretch : stretch;
  Taps taps{std::max<std::int64_t>(std::llround(centre - reach), 0), {}};
  const std::int64_t end = std::min<std::int64_t>(std::llround(centre + reach), old);
  std::vector<double> weights;
  for (std::int64_t at = taps.first; at < end; ++at) {
    const double distance = std::abs(static_cast<double>(at) + 0.5 - centre);
    weights.push_back(filter_at(distance / stretch, is_bicubic));
  }
  const double sum = std::reduce(weights.begin(), weights.end());
  for (const double weight : weights)
    taps.weights.push_back(static_cast<int>(std::lround(std::ldexp(weight / sum, kWeightBits))));
  return taps;
}

// Only for the pixels that the crop keeps.
std::vector<Taps> taps_along(std::size_t axis, const ImageSize& old, const ImageRules& rules) {
  const std::int64_t length = resized(old, rules).at(axis);
  const std::int64_t kept = rules.crop ? std::min(rules.crop->at(axis), length) : length;
  const double half = static_cast<double>(length - kept) / 2;
  const double margin = rules.crop_rounds ? std::rint(half) : std::floor(half);
  const double scale = static_cast<double>(old.at(axis)) / static_cast<double>(length);
  std::vector<Taps> taps;
  for (std::int64_t at = 0; at < kept; ++at) {
    const double centre = (margin + static_cast<double>(at) + 0.5) * scale;
    taps.push_back(
        taps_around(centre, std::max(scale, 1.0), old.at(axis), rules.filter == "bicubic"));
  }
  return taps;
}

Pixel blend(const Pixel* pixel, const std::vector<std::int32_t>& weights) {
  constexpr std::int32_t kHalf = 1 << (kWeightBits - 1);
  std::int32_t red = kHalf;
  std::int32_t green = kHalf;
  std::int32_t blue = kHalf;
  for (const std::int32_t weight : weights) {
    const auto& [r, g, b] = *pixel++;
    red += r * weight;
    green += g * weight;
    blue += b * weight;
  }
  const auto byte = [](std::int32_t sum) {
    return static_cast<unsigned char>(std::clamp(sum >> kWeightBits, 0, UCHAR_MAX));
  };
  return {byte(red), byte(green), byte(blue)};
}

// Each row becomes a column, so that a second call resamples the other axis and turns it back.
std::vector<Pixel> resample_rows(std::span<const Pixel> image, std::size_t height,
                                 const std::vector<Taps>& columns) {
  std::vector<Pixel> turned(columns.size() * height);
  for (std::size_t row = 0; row < height; ++row) {
    const Pixel* old = &image[image.size() / height * row];
    for (std::size_t at = row; const auto& [first, weights] : columns) {
      turned[at] = blend(old + first, weights);
      at += height;
    }
  }
  return turned;
}

}  // namespace

worker::Input resize_and_crop(const worker::Input& image, const ImageRules& rules) {
  const ImageSize old{image.shape.at(0), image.shape.at(1)};
  const std::vector<Taps> rows = taps_along(0, old, rules);
  const std::vector<Taps> columns = taps_along(1, old, rules);
  const std::vector<Pixel> turned =
      resample_rows(image.values<Pixel>(), static_cast<std::size_t>(old[0]), columns);
  return input_of(image.name, image.dtype, {std::ssize(rows), std::ssize(columns), image.shape[2]},
                  resample_rows(turned, columns.size(), rows));
}

}  // namespace mlrace::bundle
