#include "image_resize.hpp"

#include <climits>
#include <cmath>
#include <numbers>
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

ImageSize scaled(const ImageSize& old, const ImageRules& rules) {
  if (!rules.shortest_edge && !rules.longest_edge) return rules.size.value_or(old);
  const auto [shorter, longer] = std::ranges::minmax(old);
  ImageSize size;
  std::ranges::transform(old, size.begin(), [&](std::int64_t side) {
    const std::int64_t by_shorter =
        rules.shortest_edge ? side * *rules.shortest_edge / shorter : INT64_MAX;
    if (!rules.longest_edge) return by_shorter;
    const auto most = static_cast<double>(*rules.longest_edge);
    double by_longer = static_cast<double>(side) * most / static_cast<double>(longer);
    if (rules.longest_rounds_down && side > shorter)
      by_longer = std::floor(most * static_cast<double>(shorter) / static_cast<double>(longer) *
                             static_cast<double>(longer) / static_cast<double>(shorter));
    return std::max<std::int64_t>(std::min<std::int64_t>(by_shorter, std::llrint(by_longer)), 1);
  });
  return size;
}

std::int64_t resized(std::size_t axis, const ImageSize& old, const ImageRules& rules) {
  const std::int64_t side = scaled(old, rules).at(axis);
  const std::int64_t step = std::max<std::int64_t>(std::abs(rules.multiple), 1);
  return std::max((side + (rules.multiple > 0 ? step - 1 : 0)) / step * step, step);
}

// Pillow's filters, by the distance from a pixel's centre.
struct Filter {
  double reach;
  double (*at)(double);
};

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

// Catmull and Rom's spline, as the sum of two pieces that end at 1 and at 2.
double cubic(double distance) {
  const double near = std::max(1 - distance, 0.0);
  const double far = std::max(2 - distance, 0.0);
  return far * far * (far - 1) / 2 - near * near * (2 * near - 1);
}

Filter filter_named(const std::string& name) {
  if (name == "bicubic") return {2, cubic};
  if (name == "lanczos")
    return {3,
            [](double distance) { return distance < 3 ? sinc(distance) * sinc(distance / 3) : 0; }};
  return {1, [](double distance) { return std::max(1 - distance, 0.0); }};
}

Taps taps_around(double centre, double stretch, std::int64_t old, const Filter& filter) {
  const double reach = filter.reach * stretch;
  Taps taps{std::max<std::int64_t>(std::llround(centre - reach), 0), {}};
  const std::int64_t end = std::min<std::int64_t>(std::llround(centre + reach), old);
  std::vector<double> weights;
  for (std::int64_t at = taps.first; at < end; ++at)
    weights.push_back(filter.at(std::abs(static_cast<double>(at) + 0.5 - centre) / stretch));
  const double sum = std::reduce(weights.begin(), weights.end());
  for (const double weight : weights)
    taps.weights.push_back(static_cast<int>(std::lround(std::ldexp(weight / sum, kWeightBits))));
  return taps;
}

// Only for the pixels that the crop keeps.
std::vector<Taps> taps_along(std::size_t axis, const ImageSize& old, const ImageRules& rules) {
  const std::int64_t length = resized(axis, old, rules);
  const std::int64_t kept = rules.crop ? std::min(rules.crop->at(axis), length) : length;
  const double half = static_cast<double>(length - kept) / 2;
  const auto margin =
      static_cast<std::int64_t>(rules.crop_rounds ? std::rint(half) : std::floor(half));
  const double scale = static_cast<double>(old.at(axis)) / static_cast<double>(length);
  const Filter filter = filter_named(rules.filter);
  std::vector<Taps> taps;
  double nearest = scale / 2;  // Pillow adds it up step by step, and its rounding decides the ties.
  for (std::int64_t at = 0; at < margin + kept; ++at, nearest += scale) {
    if (at < margin) continue;
    taps.push_back(rules.filter == "nearest"
                       ? Taps{std::min(static_cast<std::int64_t>(nearest), old.at(axis) - 1),
                              {1 << kWeightBits}}
                       : taps_around((static_cast<double>(at) + 0.5) * scale, std::max(scale, 1.0),
                                     old.at(axis), filter));
  }
  return taps;
}

// transformers puts the odd pixel of a margin before the image, and timm after it.
std::vector<Pixel> padded(std::span<const Pixel> image, const ImageSize& size,
                          const ImageSize& whole, const ImageRules& rules) {
  std::vector<Pixel> canvas(static_cast<std::size_t>(whole[0] * whole[1]),
                            rules.fill.value_or(Pixel()));
  const auto margin = [&](std::size_t axis) {
    return (whole.at(axis) - size.at(axis) + (rules.crop_rounds ? 0 : 1)) / 2;
  };
  for (std::int64_t row = 0; row < size[0]; ++row)
    std::copy_n(image.begin() + row * size[1], size[1],
                canvas.begin() + (row + margin(0)) * whole[1] + margin(1));
  return canvas;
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
  std::vector<Pixel> pixels = resample_rows(turned, columns.size(), rows);
  ImageSize size{std::ssize(rows), std::ssize(columns)};
  if (rules.fill && rules.crop && size != *rules.crop) {
    pixels = padded(pixels, size, *rules.crop, rules);
    size = *rules.crop;
  }
  return input_of(image.name, image.dtype, {size[0], size[1], image.shape[2]}, pixels);
}

}  // namespace mlrace::bundle
