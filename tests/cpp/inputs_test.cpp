#include "tasks/inputs.hpp"

#include "agreement/compare_outputs.hpp"
#include "fixtures/helpers.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

class InputsTest : public testing::Test {
 protected:
  std::vector<double> values(const std::string& name) {
    return read_main_output(file, name).values;
  }
  Shape shape(const std::string& name) { return read_main_output(file, name).shape; }

  TemporaryFolder folder;
  Path file = folder / "inputs";
};

TEST_F(InputsTest, SeededTokensAreRepeatableAndNeverSpecial) {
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

TEST_F(InputsTest, TextsAreCutOrPaddedAndRepeatToFillTheBatch) {
  write_inputs(
      {.names = {"input_ids", "attention_mask"}, .texts = {{5}, {6, 7, 8}}, .pad_token = 9},
      {.batch = 3, .seq = 2}, file);
  EXPECT_THAT(values("input_ids"), ElementsAre(5, 9, 6, 7, 5, 9));
  EXPECT_THAT(values("attention_mask"), ElementsAre(1, 0, 1, 1, 1, 0));
}

TEST_F(InputsTest, PromptIsRepeatedInsteadOfPadded) {
  write_inputs({.names = {"input_ids"}, .texts = {{6, 7}}},
               {.task = Task::named("generate"), .seq = 5, .new_tokens = 1}, file);
  EXPECT_THAT(values("input_ids"), ElementsAre(6, 7, 6, 7, 6));
}

TEST_F(InputsTest, LanguageModelLearnsTheNextRealToken) {
  write_inputs({.names = {"input_ids"}, .texts = {{5, 6, 7}, {8}}},
               {.task = Task::named("train"), .batch = 2, .seq = 3}, file);
  EXPECT_THAT(values("labels"), ElementsAre(6, 7, 5, 8, testing::_, testing::_));
  EXPECT_THAT(values("label_weights"), ElementsAre(0.25, 0.25, 0.25, 0.25, 0, 0));
}

TEST_F(InputsTest, OtherModelsGetAClassifier) {
  write_inputs({.names = {"pixel_values"}, .extents = {{"image_size", 6}}, .classifier_width = 5},
               {.task = Task::named("lora"), .batch = 2, .seq = std::nullopt}, file);
  EXPECT_EQ(shape("pixel_values"), (Shape{2, 3, 6, 6}));
  EXPECT_EQ(shape("head_weight"), (Shape{5, 8}));
  EXPECT_THAT(values("label_weights"), ElementsAre(0.5, 0.5));
}

TEST(Inputs, OnlyThoseThatGoWithTheMainInputAreFed) {
  EXPECT_THAT(inputs_to_feed({"attention_mask", "input_features", "decoder_input_ids"}),
              ElementsAre("input_features", "decoder_input_ids"));
  EXPECT_THAT(inputs_to_feed({"pixel_values", "attention_mask", "input_ids"}),
              ElementsAre("input_ids", "attention_mask"));
  EXPECT_THAT(inputs_to_feed({"attention_mask"}), IsEmpty());
}

TEST(Inputs, CaseKeepsOnlyTheExtentsThatApply) {
  EXPECT_EQ(describe(fit_to_inputs({.seq = 8}, {.names = {"pixel_values"}})),
            "batch 1 x image 224");
  const InputRecipe speech{.names = {"input_features", "decoder_input_ids"}};
  EXPECT_EQ(describe(fit_to_inputs({.seq = 8}, speech)), "batch 1 x seq 8");
  EXPECT_EQ(
      describe(fit_to_inputs({.task = Task::named("generate"), .seq = 8, .new_tokens = 2}, speech)),
      "batch 1");
}

TEST(Inputs, NewTokensShareADecodersPositionsWithItsPrompt) {
  EXPECT_FALSE(why_too_long({.family = Family::decoder, .max_tokens = 10},
                            {.task = Task::named("generate"), .seq = 8, .new_tokens = 2}));
  EXPECT_TRUE(why_too_long({.family = Family::decoder, .max_tokens = 10},
                           {.task = Task::named("generate"), .seq = 8, .new_tokens = 3}));
  EXPECT_FALSE(why_too_long({.family = Family::seq2seq, .max_tokens = 10},
                            {.task = Task::named("generate"), .seq = 8, .new_tokens = 9}));
  EXPECT_TRUE(why_too_long({.family = Family::seq2seq, .max_tokens = 10},
                           {.task = Task::named("generate"), .seq = 8, .new_tokens = 10}));
}

}  // namespace
}  // namespace mlrace
