#include <cmath>

#include "fixtures/helpers.hpp"
#include "heads/objects.hpp"
#include "heads/words.hpp"

namespace mlrace::heads {
namespace {

using testing::DoubleEq;
using testing::FieldsAre;

TEST(Heads, WordHasItsFirstTokensTagAndNoneIfItWasCutOff) {
  const double odds = std::log(3);
  const std::vector<double> logits{9, 0, 0, odds, 9, 0, odds, 0};
  EXPECT_THAT(
      tag_words(logits, 2, Tokens{-1, 0, 0, 1}, 3),
      ElementsAre(FieldsAre(1, DoubleEq(0.75)), FieldsAre(0, DoubleEq(0.75)), FieldsAre(0, 0)));
}

TEST(Heads, PassageLiesInTheContextAndEndsAfterItStarts) {
  // The question has the best start and end, and the context's best end is before its best start.
  const std::vector<double> logits{9, 9, 0, 4, 5, 0, 0, 0, 0, 3};
  const WordSpan span = best_span(logits, Tokens{-1, 0, 1, 2, 2});
  EXPECT_EQ(span.first, 1);
  EXPECT_EQ(span.count, 2);
  EXPECT_EQ(best_span(logits, Tokens{-1, -1}).count, 0);
}

TEST(Heads, DetectionsLeaveOutTheClassForNoObjectAndHaveCorners) {
  const std::vector<double> rows{0, 0,           9, 0.5, 0.5,  1,   1,  //
                                 0, std::log(8), 0, 0.5, 0.25, 0.5, 0.5};
  EXPECT_THAT(detections_in(rows, 7, 2),
              ElementsAre(FieldsAre(1, DoubleEq(0.8), ElementsAre(0.25, 0, 0.75, 0.5))));
}

}  // namespace
}  // namespace mlrace::heads
