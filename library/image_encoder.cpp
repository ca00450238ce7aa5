#include <climits>
#include <cmath>

#include "encoder.hpp"
#include "image_file.hpp"
#include "image_resize.hpp"
#include "media_file.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {
namespace {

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
    const worker::Input image = example.array
                                    ? image_in(*example.array)
                                    : decode_image(content_of(example), rules_.whitens_transparent);
    return {.windows = {graph_.run({resize_and_crop(image, rules_)})},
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
