#include "domain/figures.hpp"

#include "domain/json.hpp"
#include "fixtures/helpers.hpp"

namespace mlrace {
namespace {

TEST(Figures, OneWithinAPartThatIsAbsentIsNotMeasured) {
  Result result;
  EXPECT_EQ(figure::kTtft.of(result), std::nullopt);
  result.serving = Serving{.failed = 2, .ttft_ms = {.median = 7.5}};
  EXPECT_EQ(figure::kTtft.of(result), 7.5);
  EXPECT_EQ(figure::kFailed.compact_text(result), "2");
}

TEST(Figures, ATasksOwnIsFoundByItsKeyAndStored) {
  const FigureSpec own{"words_per_s", nullptr, "words", "a second"};
  const CaseResult outcome{.results = {{.figures = {{"words_per_s", 12}}}}};
  EXPECT_EQ(own.of(Json(outcome).get<CaseResult>().results.at(0)), 12);
  EXPECT_EQ(own.of({}), std::nullopt);
}

TEST(Figures, TerminalMayUseALargerUnit) {
  const Result result{.cold = {.load_ms = 1234}};
  EXPECT_EQ(figure::kLoad.title() + ": " + figure::kLoad.text(result), "load ms: 1234");
  EXPECT_EQ(figure::kLoad.compact_title() + ": " + figure::kLoad.compact_text(result),
            "load s: 1.23");
  EXPECT_EQ(figure::kLoad.compact_text({}), "-");
}

}  // namespace

}  // namespace mlrace
