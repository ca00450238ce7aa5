#include <bit>
#include <cmath>

#include "provision/inputs.hpp"
#include "support/helpers.hpp"

namespace mlrace {
namespace {

class TensorTest : public testing::Test {
 protected:
  std::vector<double> halves(const std::string& dtype, const std::vector<std::uint16_t>& bits) {
    write_tensors(file, std::vector<TensorView>{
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
    return message_of<Error>([&] { const TensorFile opened(file); });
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
  EXPECT_THAT(message_of<Error>([&] { const TensorFile opened(file); }),
              HasSubstr("no safetensors header"));
}

TEST_F(TensorTest, SeededTokensAreRepeatableAndNeverSpecial) {
  InputRecipe recipe{.names = {"input_ids"}, .vocab_size = 5, .special_tokens = {0, 1, 4}};
  write_inputs(recipe, {.batch = 3, .seq = 70}, file);
  const auto first = values("input_ids");
  EXPECT_EQ(TensorFile(file).tensors().at("input_ids").shape, (Shape{3, 70}));
  EXPECT_THAT(first, testing::Each(testing::AnyOf(2, 3)));
  write_inputs(recipe, {.batch = 3, .seq = 70}, file);
  EXPECT_EQ(values("input_ids"), first);
  recipe.seed = 1;
  write_inputs(recipe, {.batch = 3, .seq = 70}, file);
  EXPECT_NE(values("input_ids"), first);
}

TEST_F(TensorTest, TextsAreCutOrPaddedAndRepeatToFillTheBatch) {
  write_inputs(
      {.names = {"input_ids", "attention_mask"}, .texts = {{5}, {6, 7, 8}}, .pad_token = 9}, {.batch = 3, .seq = 2}, file);
  EXPECT_THAT(values("input_ids"), ElementsAre(5, 9, 6, 7, 5, 9));
  EXPECT_THAT(values("attention_mask"), ElementsAre(1, 0, 1, 1, 1, 0));
}

}  // namespace
}  // namespace mlrace
