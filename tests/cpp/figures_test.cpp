#include "domain/figures.hpp"

#include "fixtures/helpers.hpp"
#include "report/csv.hpp"

namespace mlrace {
namespace {

std::vector<FigureSpec> stored_figures() {
  std::vector<FigureSpec> specs(figure::kOfLatency.begin(), figure::kOfLatency.end());
  specs.insert(specs.end(), figure::kOfResult.begin(), figure::kOfResult.end());
  return specs;
}

TEST(Figures, EachHasAColumnInTheCsv) {
  const Strings header = split(render_csv(mlrace::Run()), ',');
  for (const FigureSpec& spec : stored_figures()) EXPECT_THAT(header, Contains(spec.csv_name()));
}

TEST(Figures, EachIsInThePublishedSchema) {
  const std::string schema = read_text_file(Path(MLRACE_SOURCE_DIR) / "data/run.schema.json");
  for (const FigureSpec& spec : stored_figures()) {
    EXPECT_THAT(schema, HasSubstr(fmt::format(R"("{}": {{)", spec.key)));
  }
}

TEST(Figures, TerminalMayUseALargerUnit) {
  const Result result{.load_ms = 1234};
  EXPECT_EQ(figure::kLoad.title() + ": " + figure::kLoad.text(result), "load ms: 1234");
  EXPECT_EQ(figure::kLoad.compact_title() + ": " + figure::kLoad.compact_text(result),
            "load s: 1.23");
  EXPECT_EQ(figure::kLoad.compact_text({}), "-");
}

}  // namespace

}  // namespace mlrace
