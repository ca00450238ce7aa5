#include <cmath>
#include <random>

#include "fixtures/helpers.hpp"
#include "quality/grade.hpp"

namespace mlrace {
namespace {

Example labelled(Strings label, Strings words = {}) {
  return {.place = "row 7", .label = std::move(label), .words = std::move(words)};
}

std::unique_ptr<Scorer> scorer_of(AnswerKind kind, Strings labels = {}) {
  return make_scorer(kind, {.name = "dev.csv", .labels = std::move(labels)});
}

Answers classes(const Numbers& numbers) {
  Answers answers;
  for (const std::int64_t number : numbers) answers.emplace_back(Numbers{number});
  return answers;
}

TEST(Quality, LabelIsANameInAnyCaseOrANumber) {
  const auto scorer = scorer_of(AnswerKind::one_class, {"NÉGATIF", "tench, Tinca tinca"});
  for (const char* label : {"négatif ", "0", "0.0"})
    EXPECT_EQ(scorer->label_of(labelled({label})), Prediction(Numbers{0})) << label;
  for (const char* label : {"tench, Tinca tinca", "tinca_tinca", "1"})
    EXPECT_EQ(scorer->label_of(labelled({label})), Prediction(Numbers{1})) << label;
}

TEST(Quality, UnknownOrAmbiguousLabelIsAnError) {
  const auto fault = [](Strings names, const char* label) {
    const auto scorer = scorer_of(AnswerKind::one_class, std::move(names));
    return complaint_of([&] { static_cast<void>(scorer->label_of(labelled({label}))); });
  };
  EXPECT_EQ(fault({"no", "yes"}, "maybe"),
            "row 7 of dev.csv has the label 'maybe', which the model does not know; use no or yes, "
            "or 0 to 1");
  EXPECT_THAT(fault({"no", "yes"}, "-1"), HasSubstr("does not know"));
  EXPECT_THAT(fault({"1", "2"}, "0"), testing::EndsWith("does not know; use 1 or 2"));
  EXPECT_THAT(fault({"crane", "hen", "crane"}, "crane"), HasSubstr("names the classes 0 and 2"));
}

TEST(Quality, DropIsPairedAndItsIntervalIsBonettAndPrices) {
  Numbers ours(100, 1);
  Numbers theirs(100, 1);
  std::fill_n(ours.begin(), 6, 0);
  std::fill_n(theirs.begin() + 4, 3, 0);  // So only we miss 4, only they miss 1, and both miss 2.
  const Answers labels = classes(Numbers(100, 1));
  const Answers reference = classes(theirs);
  const Quality quality =
      grade(*scorer_of(AnswerKind::one_class, {"a", "b"}), classes(ours), {&labels, &reference});
  EXPECT_DOUBLE_EQ(quality.value.value_or(0), 0.94);
  EXPECT_DOUBLE_EQ(quality.reference.value_or(0), 0.97);
  EXPECT_DOUBLE_EQ(quality.same_answers.value_or(0), 0.95);
  EXPECT_THAT(quality.changed, ElementsAre(1, 2, 3, 4, 7));
  const double margin = 1.959964 * std::sqrt((7.0 / 102 - std::pow(3.0 / 102, 2)) / 102);
  EXPECT_NEAR(quality.drop_low.value_or(0), 3.0 / 102 - margin, 1e-12);
  EXPECT_NEAR(quality.drop_high.value_or(0), 3.0 / 102 + margin, 1e-12);
}

TEST(Quality, FewEqualAnswersDoNotProveThatNothingIsLost) {
  const auto scorer = scorer_of(AnswerKind::one_class, {"a", "b"});
  const Answers reference = classes(Numbers(20, 1));
  const Quality other = grade(*scorer, Answers(reference), {nullptr, &reference});
  EXPECT_EQ(other.drop, 0);
  EXPECT_EQ(other.drop_low, 0);
  EXPECT_GT(other.drop_high, 0.1);
  EXPECT_EQ(grade(*scorer, reference, {nullptr, &reference}).drop_high, 0);
}

TEST(Quality, IntervalCoversTheTrueDrop) {
  constexpr int kTrials = 2000;
  for (const int most_words : {1, 20}) {  // An accuracy, and a word error rate.
    for (const std::size_t examples : {30U, 300U}) {
      std::mt19937_64 engine(examples);
      int covered = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        Tallies ours;
        Tallies theirs;
        while (ours.size() < examples) {
          const int words = std::uniform_int_distribution(1, most_words)(engine);
          const int shared = std::binomial_distribution(words, 0.1)(engine);
          const int lost = std::binomial_distribution(words - shared, 0.05)(engine);
          const int gained = std::binomial_distribution(shared, 0.1)(engine);
          ours.push_back({1.0 * (shared + lost - gained), 1.0 * words});
          theirs.push_back({1.0 * shared, 1.0 * words});
        }
        const auto [low, high] = stats::paired_difference(ours, theirs);
        constexpr double kDrop = 0.9 * 0.05 - 0.1 * 0.1;
        covered += low <= kDrop && kDrop <= high ? 1 : 0;
      }
      EXPECT_GE(covered, 0.94 * kTrials) << most_words << " words, " << examples << " examples";
    }
  }
}

TEST(Quality, HigherErrorRateIsADrop) {
  const Answers labels{Strings{"The cat sat."}, Strings{"ÉTÉ, enfin!"}};
  const Answers reference{Strings{"the cat sat"}, Strings{"été enfin"}};
  const Answers ours{Strings{"the bat sat down"}, Strings{"été enfin"}};
  const Quality quality = grade(*scorer_of(AnswerKind::text), ours, {&labels, &reference});
  EXPECT_EQ(quality.metric, "word_error_rate");
  EXPECT_EQ(quality.reference, 0);
  EXPECT_DOUBLE_EQ(quality.drop.value_or(0), 2.0 / 5);
}

TEST(Quality, TagsJoinIntoEntities) {
  const auto scorer = scorer_of(AnswerKind::entities, {"O", "B-PER", "I-PER", "I-LOC", "S-LOC"});
  const Example example = labelled({"B-PER I-PER B-PER I-LOC O I-LOC S-LOC"}, Strings(7, " w"));
  EXPECT_EQ(scorer->label_of(example),
            Prediction(std::vector<Entity>{
                {"LOC", 3, 3}, {"LOC", 5, 5}, {"LOC", 6, 6}, {"PER", 0, 1}, {"PER", 2, 2}}));
  EXPECT_THAT(complaint_of([&] { static_cast<void>(scorer->label_of(labelled({"O O"}, {" w"}))); }),
              HasSubstr("has 1 word and 2 tags"));
}

TEST(Quality, BoxMatchesOnceByClassAndOverlap) {
  const auto scorer = scorer_of(AnswerKind::boxes, {"cat", "dog"});
  const Example example;
  // Two sure cats in one place, a sure dog, and a query that finds nothing.
  const Output output{{4, 7}, {9, 0, 0, .25, .25, .5, .5,  //
                               8, 0, 0, .25, .25, .5, .5,  //
                               0, 9, 0, .75, .75, .5, .5,  //
                               0, 0, 9, .5,  .5,  1,  1}};
  const Answers found{scorer->read(output, example)};
  const Answers labels{std::vector<Box>{{0, {0, 0, .5, .6}}, {1, {.7, .7, 1, 1}}}};
  EXPECT_DOUBLE_EQ(grade(*scorer, found, {&labels}).value.value_or(0), 2.0 * 1 / (3 + 2));
}

TEST(Quality, NeighbourOverlapCountsThoseThatBothHave) {
  const Answers reference{Numbers{1, 2}, Numbers{0, 2}, Numbers{1, 0}, Numbers{2, 1}};
  const Answers ours{Numbers{2, 1}, Numbers{0, 3}, Numbers{1, 0}, Numbers{2, 1}};
  const Quality quality = grade(*scorer_of(AnswerKind::embedding), ours, {nullptr, &reference});
  EXPECT_EQ(quality.metric, "neighbour_overlap");
  EXPECT_DOUBLE_EQ(quality.value.value_or(0), 7.0 / 8);
  EXPECT_THAT(quality.changed, ElementsAre(1));
}

TEST(Quality, OutputOfAnotherShapeIsRefused) {
  EXPECT_THAT(
      complaint_of<Error>([] {
        static_cast<void>(scorer_of(AnswerKind::one_class, {"a", "b"})->read({{3}, {1, 2, 3}}, {}));
      }),
      HasSubstr("its output for one example is 3"));
}

}  // namespace
}  // namespace mlrace
