#include "data/batches.hpp"

#include <numeric>

#include "fixtures/helpers.hpp"
#include "quality/batch_outputs.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

// Example N has one input, which counts up from 100 times N.
Dataset dataset_of(const TemporaryFolder& folder, const std::vector<Shape>& shapes,
                   bool pads_left = false) {
  std::string lines;
  Tokens values;
  for (std::int64_t next = 0; const Shape& shape : shapes) {
    Tokens own(static_cast<std::size_t>(
        std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies())));
    std::iota(own.begin(), own.end(), next += 100);
    const Json tensor{{"name", "x"},
                      {"dtype", "I64"},
                      {"shape", shape},
                      {"elements", own.size()},
                      {"offset", values.size() * 8},
                      {"size", own.size() * 8}};
    Json line = parse_json(R"({"place": "", "preview": "", "label": null, "label_boxes": [],
                               "is_truncated": false, "words": [], "word_of_token": []})");
    line["inputs"].push_back(tensor);
    lines += dump_json(line) + '\n';
    values.insert(values.end(), own.begin(), own.end());
  }
  static_cast<void>(folder.file("examples.jsonl", lines));
  const Path file =
      folder.file("tensors.bin", {reinterpret_cast<const char*>(values.data()), values.size() * 8});
  return {file.parent_path(),
          {.pad_values = {{"x", 9}}, .pads_left = pads_left},
          [](const Example& /*example*/) {}};
}

Output written(const Batches& batches, std::size_t index, Padding padding = Padding::longest) {
  const TemporaryFolder folder;
  static_cast<void>(batches.write(index, padding, folder / "batch"));
  return read_main_output(folder / "batch", "x");
}

TEST(Batches, ArePaddedToTheirLongestAndTheLastIsFilled) {
  const TemporaryFolder folder;
  const Dataset dataset = dataset_of(folder, {{1}, {3}, {2}});
  const Batches batches(dataset, {.examples = 3, .rows = 2});
  ASSERT_EQ(batches.size(), 2);
  EXPECT_THAT(written(batches, 0).values, ElementsAre(100, 9, 9, 200, 201, 202));
  EXPECT_THAT(written(batches, 1).values, ElementsAre(300, 301, 300, 301));
}

TEST(Batches, PadEveryAxisAndEitherSide) {
  const TemporaryFolder folder;
  const Dataset images = dataset_of(folder, {{1, 2}, {2, 1}});
  EXPECT_THAT(written(Batches(images, {.examples = 2, .rows = 2}), 0).values,
              ElementsAre(100, 101, 9, 9, 200, 9, 201, 9));
  const Dataset texts = dataset_of(folder, {{2}}, /*pads_left=*/true);
  EXPECT_THAT(written(Batches(texts, {.examples = 1, .length = 3}), 0).values,
              ElementsAre(9, 100, 101));
}

TEST(Batches, BucketsArePowersOfTwoWithinTheModelsLimit) {
  const TemporaryFolder folder;
  const Dataset dataset = dataset_of(folder, {{3}, {17}, {32}, {70}});
  const Batches batches(dataset, {.examples = 4, .most_tokens = 77});
  Shape lengths;
  for (std::size_t index = 0; index < 4; ++index)
    lengths.push_back(written(batches, index, Padding::buckets).shape.back());
  EXPECT_THAT(lengths, ElementsAre(16, 32, 32, 77));
}

TEST(Batches, SampleHasTheMixOfLengthsEvenIfTheFileIsSorted) {
  std::vector<Shape> shapes(75, {2});
  shapes.resize(100, {50});
  const TemporaryFolder folder;
  const Dataset dataset = dataset_of(folder, shapes);
  const Batches batches(dataset, {.examples = 100});
  const std::vector<std::size_t> sample = batches.sample(8, 1);
  EXPECT_EQ(std::ranges::count_if(sample, [](std::size_t index) { return index >= 75; }), 2);
  EXPECT_EQ(batches.sample(8, 1), sample);
  EXPECT_NE(batches.sample(8, 2), sample);
}

TEST(Batches, PaddingLeavesNoTraceInTheOutputs) {
  const TemporaryFolder folder;
  const Dataset dataset = dataset_of(folder, {{1}, {2}});
  const Batch batch{dataset.read(0, 2), 3};
  const auto parts = outputs_by_example({{3, 3, 1}, {1, 0, 0, 2, 3, 0, 0, 0, 0}}, batch,
                                        *make_scorer(AnswerKind::entities, {}));
  ASSERT_EQ(parts.size(), 2);
  EXPECT_THAT(parts[0].values, ElementsAre(1));
  EXPECT_THAT(parts[1].values, ElementsAre(2, 3));
}

}  // namespace
}  // namespace mlrace
