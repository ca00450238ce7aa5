#include <bit>
#include <cmath>

#include "fixtures/helpers.hpp"

namespace mlrace {
namespace {

class TensorTest : public testing::Test {
 protected:
  std::vector<double> halves(const std::string& dtype, const std::vector<std::uint16_t>& bits) {
    write_tensors(file, std::vector<TensorSpan>{
                            {"x", dtype, {std::ssize(bits)}, std::as_bytes(std::span(bits))}});
    return values("x");
  }

  [[nodiscard]] std::vector<double> values(const std::string& name) const {
    TensorFile opened(file);
    return opened.values(opened.tensors().at(name), 0, 1000);
  }

  [[nodiscard]] std::string damage_in(const std::string& header, std::size_t data) const {
    const auto length = std::bit_cast<std::array<char, 8>>(header.size());
    write_file(file, std::string(length.data(), 8) + header + std::string(data, '\0'));
    return complaint_of<Error>([&] { const TensorFile opened(file); });
  }

  TemporaryFolder folder;
  Path file = folder / "tensors";
};

TEST_F(TensorTest, HalfPrecisionIsDecoded) {
  EXPECT_THAT(halves("F16", {0x3C00, 0xC100, 0x0001, 0x7C00}),
              ElementsAre(1, -2.5, std::ldexp(1, -24), HUGE_VAL));
  EXPECT_THAT(halves("BF16", {0x3F80, 0xC020}), ElementsAre(1, -2.5));
}

TEST_F(TensorTest, DamageIsNamed) {
  const std::string sound = R"({"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})";
  EXPECT_EQ(damage_in(sound, 8), "(nothing was thrown)");
  EXPECT_THAT(damage_in(sound, 7), HasSubstr("cut short"));
  EXPECT_THAT(damage_in("[1]", 0), HasSubstr("malformed"));
  EXPECT_THAT(
      damage_in(R"({"x":{"dtype":"F32","shape":[4611686018427387904,4],"data_offsets":[0,0]}})", 0),
      HasSubstr("does not fit its shape"));
  write_file(file, "version https://git-lfs.github.com/spec/v1");
  EXPECT_THAT(complaint_of<Error>([&] { const TensorFile opened(file); }),
              HasSubstr("no safetensors header"));
}

}  // namespace
}  // namespace mlrace
