#include <climits>
#include <cmath>

#include <libexif/exif-data.h>
#include <stb/stb_image.h>

#include "encoder.hpp"
#include "image_resize.hpp"
#include "media_file.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {
namespace {

constexpr int kColours = 3;
constexpr double kMostPixels = 100e6;
// A processor scales the shorter side up to its size, and the longer one with it.
constexpr std::int64_t kMostAspect = 100;

void require_usual_size(std::int64_t height, std::int64_t width) {
  if (static_cast<double>(height) * static_cast<double>(width) > kMostPixels)
    throw Error("its image of {}x{} has more than 100 million pixels", width, height);
  if (std::max(height, width) > kMostAspect * std::min(height, width))
    throw Error("its image of {}x{} is more than {} times as long as wide", width, height,
                kMostAspect);
}

// From 1 to 8, as EXIF numbers them.
int orientation_of(std::span<const unsigned char> file) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(file.data(), static_cast<unsigned>(file.size())), exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

// A camera stores a picture as its sensor lay, and notes how to turn it.
worker::Input upright(worker::Input image, int orientation) {
  if (orientation == 1) return image;
  const std::int64_t height = image.shape[0];
  const std::int64_t width = image.shape[1];
  const bool swaps_axes = orientation >= 5;
  const bool flips_rows = contains(std::array{3, 4, 6, 7}, orientation);
  const bool flips_columns = contains(std::array{2, 3, 7, 8}, orientation);
  worker::Input turned = image;
  if (swaps_axes) turned.shape = {width, height, kColours};
  for (std::int64_t row = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column) {
      const std::int64_t y = flips_rows ? height - 1 - row : row;
      const std::int64_t x = flips_columns ? width - 1 - column : column;
      const std::int64_t to = swaps_axes ? x * height + y : y * width + x;
      std::copy_n(image.data.begin() + (row * width + column) * kColours, kColours,
                  turned.data.begin() + to * kColours);
    }
  }
  return turned;
}

worker::Input decode_image(const std::vector<std::byte>& content) {
  const std::span file(reinterpret_cast<const unsigned char*>(content.data()), content.size());
  const int size = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int colours = 0;
  if (stbi_info_from_memory(file.data(), size, &width, &height, &colours) == 0)
    throw Error("it is no image in JPEG, PNG, BMP, GIF or PPM");
  require_usual_size(height, width);
  const std::unique_ptr<unsigned char, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(file.data(), size, &width, &height, &colours, kColours),
      stbi_image_free);
  if (!pixels) throw Error("its image is damaged ({})", stbi_failure_reason());
  const std::span values(pixels.get(), static_cast<std::size_t>(height * width) * kColours);
  return upright(input_of("image", "U8", {height, width, kColours}, values), orientation_of(file));
}

worker::Input image_in(const Bundle::Array& array) {
  require_filled(array);
  const Shape& shape = array.shape;
  const bool is_grey = shape.size() == 2;
  if (!is_grey && (shape.size() != 3 || shape[2] != kColours))
    throw Error("its image is {}, not height x width x 3", format_shape(shape));
  require_usual_size(shape[0], shape[1]);
  std::vector<unsigned char> values;
  for (const float value : array.values) {
    if (value < 0 || value > UCHAR_MAX || value != std::floor(value))
      throw Error("its image holds {}, which is no whole number from 0 to 255", value);
    values.insert(values.end(), is_grey ? kColours : 1, static_cast<unsigned char>(value));
  }
  return input_of("image", "U8", {shape[0], shape[1], kColours}, values);
}

class ImageEncoder final : public Encoder {
 public:
  ImageEncoder(const Pipeline& pipeline, const Graphs& graphs)
      : rules_(pipeline.image), graph_(graphs.load_processor(Manifest::kEncoder)) {}

  [[nodiscard]] Encoded encode(const Bundle::Example& example) const override {
    const worker::Input image =
        example.array ? image_in(*example.array) : decode_image(content_of(example));
    return {.inputs = graph_.run({resize_and_crop(image, rules_)}),
            .size = {static_cast<double>(image.shape[1]), static_cast<double>(image.shape[0])}};
  }

 private:
  ImageRules rules_;
  SharedGraph graph_;
};

}  // namespace

std::unique_ptr<Encoder> image_encoder(const Pipeline& pipeline, const Graphs& graphs) {
  return std::make_unique<ImageEncoder>(pipeline, graphs);
}

}  // namespace mlrace::bundle
