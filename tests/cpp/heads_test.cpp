#include <cmath>

#include "domain/input_recipe.hpp"
#include "fixtures/helpers.hpp"
#include "heads/objects.hpp"
#include "heads/transcript.hpp"
#include "heads/words.hpp"

namespace mlrace::heads {
namespace {

using testing::DoubleEq;
using testing::Field;
using testing::FieldsAre;

const Strings& three_words() {
  static const Strings words{"Mira", " Holt", " left"};
  return words;
}

TEST(Heads, WordHasItsFirstTokensTag) {
  const std::vector<double> logits{9, 0, 0, std::log(3), 9, 0, std::log(3), 0};
  EXPECT_THAT(find_entities(logits, {"O", "B-PER"}, {three_words(), Tokens{-1, 0, 0, 1}}),
              ElementsAre(FieldsAre(Entity{"PER", 0, 0}, DoubleEq(0.75))));
}

TEST(Heads, TagsWithoutMarksJoinUnlessTheBundleIsOlder) {
  EXPECT_THAT(entities_in({"PER", "PER", "LOC"}),
              ElementsAre(Entity{"PER", 0, 1}, Entity{"LOC", 2, 2}));
  EXPECT_EQ(entities_in({"PER", "PER", "LOC"}, /*joins=*/false).size(), 3);
}

TEST(Heads, EntityThatAWindowCutsGivesWayToTheWholeOne) {
  const std::vector<double> logits{0, 9, 0, 1, 0, 1, 9, 0};
  const auto found =
      find_entities(logits, {"O", "PER"}, {three_words(), Tokens{0, 0, 1, 2}, {1, 3}});
  EXPECT_THAT(found, ElementsAre(FieldsAre(Entity{"PER", 0, 1}, testing::Lt(0.75))));
}

TEST(Heads, PassageLiesInTheContextAndEndsAfterItStarts) {
  // The question has the best start and end, and the context's best end is before its best start.
  const std::vector<double> logits{9, 9, 0, 4, 5, 0, 0, 0, 0, 3};
  const WordSpan span = best_span(logits, {three_words(), Tokens{-1, 0, 1, 2, 2}});
  EXPECT_THAT(span, FieldsAre(1, 2, testing::Gt(0.2), false));
  EXPECT_EQ(best_span(logits, {three_words(), Tokens{-1, -1}}).count, 0);
}

TEST(Heads, TokenForNoAnswerTakesItsShareOfTheProbability) {
  const std::vector<double> logits{std::log(9), std::log(9), 0, 0};
  EXPECT_THAT(best_span(logits, {three_words(), Tokens{Words::kNull, 0}}),
              FieldsAre(0, 1, testing::DoubleNear(0.01, 1e-9), true));
}

TEST(Heads, TranscriptsMeetWhereTheyAgree) {
  EXPECT_THAT(join_transcripts({{0, 1, 2, 3, 4, 9, 0}, {0, 8, 3, 4, 5, 6}}, Tokens{0}),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(join_transcripts({{1, 2}, {}, {3}}, {}), ElementsAre(1, 2, 3));
}

TEST(Heads, DetectionsLeaveOutTheClassForNoObjectAndHaveCorners) {
  const std::vector<double> rows{0, 0,           9, 0.5, 0.5,  1,   1,  //
                                 0, std::log(8), 0, 0.5, 0.25, 0.5, 0.5};
  EXPECT_THAT(detections_in(rows, 7, 2),
              ElementsAre(FieldsAre(1, DoubleEq(0.8), ElementsAre(0.25, 0, 0.75, 0.5))));
}

TEST(Heads, WithSigmoidsAQueryMayFindSeveralClassesButNoMoreObjectsThanThereAreQueries) {
  const std::vector<double> rows{1, 3, 2, 0.5, 0.5, 1, 1,  //
                                 0, 0, 0, 0.5, 0.5, 1, 1};
  EXPECT_THAT(detections_in(rows, 7, 3),
              ElementsAre(Field(&Detection::label, 1), Field(&Detection::label, 2)));
  EXPECT_THAT(detections_in(rows, 7, 3, false), ElementsAre(Field(&Detection::label, 1)));
}

}  // namespace
}  // namespace mlrace::heads
