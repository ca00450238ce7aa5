#include "image_resize.hpp"

#include <gmock/gmock.h>

#include "encoded.hpp"

namespace mlrace::bundle {
namespace {

using testing::ElementsAre;

worker::Input stripes(std::int64_t height, std::int64_t width) {
  std::vector<unsigned char> bytes(static_cast<std::size_t>(height * width * 3));
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<unsigned char>(at * 97);
  return input_of("image", "U8", {height, width, 3}, bytes);
}

std::vector<unsigned char> bytes_after(const ImageRules& rules) {
  const std::vector<char> bytes = resize_and_crop(stripes(5, 7), rules).data;
  return {bytes.begin(), bytes.end()};
}

// The expected bytes are those of Pillow 12.3.
TEST(ImageResize, ShrinksAsPillowDoes) {
  EXPECT_THAT(bytes_after({.size = ImageSize{2, 3}}),
              ElementsAre(81, 116, 196, 94, 180, 88, 169, 95, 107, 123, 94, 191, 77, 168, 119, 147,
                          148, 85));
  EXPECT_THAT(bytes_after({.size = ImageSize{2, 3}, .filter = "bicubic"}),
              ElementsAre(76, 113, 200, 90, 191, 80, 176, 88, 107, 131, 87, 195, 66, 175, 122, 150,
                          150, 79));
}

TEST(ImageResize, CropsAnEnlargedImageAboutItsCentre) {
  // At 8 x 11, both margins are 3.5.
  ImageRules rules{.shortest_edge = 8, .filter = "bicubic", .crop = ImageSize{1, 4}};
  EXPECT_THAT(bytes_after(rules),
              ElementsAre(35, 138, 255, 64, 161, 180, 86, 183, 24, 108, 211, 36));
  rules.crop_rounds = true;
  EXPECT_THAT(bytes_after(rules),
              ElementsAre(58, 155, 163, 80, 177, 9, 102, 197, 26, 125, 232, 63));
}

TEST(ImageResize, LongestEdgeBoundsTheSizeButLeavesAPixel) {
  const ImageRules rules{.shortest_edge = 8, .longest_edge = 12};
  EXPECT_THAT(resize_and_crop(stripes(2, 6), rules).shape, ElementsAre(4, 12, 3));
  EXPECT_THAT(resize_and_crop(stripes(1, 90), rules).shape, ElementsAre(1, 12, 3));
}

}  // namespace
}  // namespace mlrace::bundle
