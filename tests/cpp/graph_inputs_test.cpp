#include "models/graph_inputs.hpp"

#include <cmath>

#include "agreement/compare_outputs.hpp"
#include "fixtures/helpers.hpp"
#include "formats/element_type.hpp"
#include "tasks/inputs.hpp"

namespace mlrace {
namespace {

GraphInput declared(const std::string& name, const Shape& shape, const Strings& axes = {},
                    const std::string& dtype = "F32") {
  return {.name = name, .shape = shape, .axes = axes, .dtype = dtype};
}

class GraphInputsTest : public testing::Test {
 protected:
  // Writes the inputs of a case with batch 4 and seq 9.
  GraphInputs feed(const std::vector<GraphInput>& inputs,
                   const std::optional<Path>& examples = {}) {
    GraphInputs planned = plan_graph_inputs({}, inputs, examples);
    write_inputs({.described = {{Task(), planned.described}}, .examples = examples},
                 {.batch = 4, .seq = 9}, file);
    return planned;
  }
  Shape shape(const std::string& name) { return TensorFile(file).tensors().at(name).shape; }
  std::vector<double> values(const std::string& name) {
    return read_main_output(file, name).values;
  }
  std::string refusal(const GraphInput& input, const Path& examples) {
    try {
      feed({input}, examples);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

  TemporaryFolder folder;
  Path file = folder / "inputs";
};

TEST_F(GraphInputsTest, BatchIsWhereItsNameIs) {
  feed({declared("x", {-1, -1, 8}, {"time", "batch", ""}),
        declared("state", {2, -1, 16}, {"", "batch", ""})});
  EXPECT_EQ(shape("x"), (Shape{9, 4, 8}));
  EXPECT_EQ(shape("state"), (Shape{2, 4, 16}));
}

TEST_F(GraphInputsTest, UnnamedAxesGoByTheirPlaces) {
  feed({declared("x", {-1, -1}), declared("state", {2, -1, 16}),
        declared("image", {-1, 3, -1, -1})});
  EXPECT_EQ(shape("x"), (Shape{4, 9}));
  EXPECT_EQ(shape("state"), (Shape{2, 4, 16}));
  EXPECT_EQ(shape("image"), (Shape{4, 3, 224, 224}));
}

TEST_F(GraphInputsTest, SettingsKeepTheirSizeAndDoNotFixTheBatch) {
  const GraphInputs planned = feed({declared("scales", {3}), declared("speed", {}),
                                    declared("input_lengths", {-1}, {"batch"}, "I64")});
  EXPECT_FALSE(planned.fixed_batch);
  EXPECT_THAT(values("scales"), ElementsAre(1, 1, 1));
  EXPECT_EQ(shape("speed"), Shape());
  EXPECT_THAT(values("input_lengths"), ElementsAre(9, 9, 9, 9));
}

TEST_F(GraphInputsTest, CacheStartsEmpty) {
  feed({declared("attention_mask", {-1, -1}, {"batch", "past_sequence_length + 1"}, "I64"),
        declared("past_key_values.0.key", {-1, 2, -1, 8}, {"batch", "", "length", ""})});
  EXPECT_EQ(shape("attention_mask"), (Shape{4, 1}));
  EXPECT_EQ(shape("past_key_values.0.key"), (Shape{4, 2, 0, 8}));
}

TEST_F(GraphInputsTest, TokensStayInTheirTable) {
  GraphInput ids = declared("ids", {-1, -1}, {}, "I32");
  ids.rows = 3;
  feed({ids});
  EXPECT_THAT(values("ids"), testing::Each(testing::AnyOf(0, 1, 2)));
  EXPECT_THAT(values("ids"), testing::Contains(2));
}

TEST_F(GraphInputsTest, ExampleIsRepeatedAlongItsBatchAndOthersFollowItsLength) {
  const GraphInputs planned = feed({declared("x", {-1, -1}, {"time", "batch"}),
                                    declared("mask", {-1, -1}, {"batch", "time"}, "I64")},
                                   folder.tensor({1, 2, 3, 4, 5, 6}, {2, 3}, "x"));
  EXPECT_EQ(planned.example_batch, 3);
  EXPECT_THAT(values("x"), ElementsAre(1, 2, 3, 1, 4, 5, 6, 4));
  EXPECT_EQ(shape("mask"), (Shape{4, 2}));
}

TEST_F(GraphInputsTest, ExampleThatDoesNotFitIsNamed) {
  const Path example = folder.tensor({1, 2}, {1, 2}, "x");
  EXPECT_THAT(refusal(declared("y", {-1, 2}), example),
              testing::HasSubstr("a tensor 'x', but the graph takes y"));
  EXPECT_THAT(refusal(declared("x", {-1, 3}), example),
              testing::HasSubstr("'x' as 1x2, but the graph takes Nx3"));
  EXPECT_THAT(refusal(declared("x", {-1, 2}, {}, "I64"), example),
              testing::HasSubstr("but the graph takes I64"));
}

TEST(ElementType, HalfPrecisionsRoundToTheNearest) {
  const auto through = [](const char* name, double value) {
    const ElementType& type = *find_element_type(name);
    std::array<char, sizeof(double)> bytes{};
    type.encode(value, bytes.data());
    return type.decode(bytes.data());
  };
  EXPECT_EQ(through("F16", 0.1), 0.0999755859375);
  EXPECT_EQ(through("F16", -65504), -65504);
  EXPECT_EQ(through("F16", 1e6), HUGE_VAL);
  EXPECT_EQ(through("F16", std::ldexp(1, -24)), std::ldexp(1, -24));
  EXPECT_EQ(through("BF16", 0.1), 0.10009765625);
  EXPECT_TRUE(std::isnan(through("F16", NAN)));
  EXPECT_TRUE(std::isnan(through("BF16", NAN)));
}

}  // namespace
}  // namespace mlrace
