#include "domain/json.hpp"
#include "fixtures/helpers.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

using namespace std::string_literals;

TEST(Units, QuantitiesAreReadWithTheirUnits) {
  EXPECT_EQ(parse_duration("2m"), Seconds(120));
  EXPECT_EQ(parse_duration("1.5 S"), Seconds(1.5));
  EXPECT_EQ(parse_duration("500ms"), Seconds(0.5));
  for (const char* text : {"8G", "8GB", "8 GiB", "8192m"}) EXPECT_EQ(parse_bytes(text), 8 * kGiB);
  EXPECT_EQ(parse_percentage("3%"), 0.03);
}

TEST(Units, AnythingElseIsRefused) {
  for (const char* text : {"", "-1s", "nan", "infs", "1e99h", "3 parsecs", "1,5s"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_bytes("8"), std::nullopt);
  EXPECT_EQ(parse_percentage("0.5"), std::nullopt);
  for (const char* text : {"1.5", "4x", "99999999999999999999", ""}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Units, NumbersKeepThreeDigitsAndNoExponent) {
  EXPECT_EQ(format_number(0), "0");
  EXPECT_EQ(format_number(0.000123), "0.000123");
  EXPECT_EQ(format_number(9.999), "10.0");
  EXPECT_EQ(format_number(123456.7), "123457");
  EXPECT_EQ(format_duration(Seconds(0.9999)), "1000 ms");
  EXPECT_EQ(format_duration(Seconds(9.99)), "10 s");
}

TEST(Text, ControlCharactersAndStrayBytesBecomeVisible) {
  EXPECT_EQ(printable("a\0b\n\x1b[2J\xff é\xc2\x9b"s), R"(a\x00b\n\x1b[2J\xff é\x9b)");
}

TEST(Text, WidthCountsColumnsNotBytes) {
  EXPECT_EQ(display_width("modèle"), 6);
  EXPECT_EQ(display_width("模型"), 4);
  EXPECT_EQ(shorten("模型模型模型", 8), "模型...");
}

TEST(Text, SuggestionIsANearMissOrElseTheList) {
  const Strings choices{"torch", "jax"};
  EXPECT_EQ(suggest("Troch", choices), "did you mean 'torch'?");
  EXPECT_EQ(suggest("mxnet-gluon", choices), "choose from torch or jax");
}

TEST(Text, ShellQuotingKeepsOneWord) {
  EXPECT_EQ(shell_quote("a=./b.py,c"), "a=./b.py,c");
  EXPECT_EQ(shell_quote("it's $(x)"), R"('it'\''s $(x)')");
}

TEST(Files, TextIsReadAsEditorsSaveIt) {
  const TemporaryFolder folder;
  EXPECT_EQ(read_text_file(folder.file("bom", "\xEF\xBB\xBFé")), "é");
}

TEST(Files, UnreadableTextNamesTheCause) {
  const TemporaryFolder folder;
  EXPECT_THAT(complaint_of([&] { read_text_file(folder.file("latin", "caf\xE9")); }),
              HasSubstr("not UTF-8"));
  EXPECT_THAT(complaint_of([&] { read_text_file(folder.file("utf-16", "\xFF\xFEz\0"s)); }),
              HasSubstr("not UTF-8"));
  EXPECT_THAT(complaint_of([&] { read_text_file(folder / "absent"); }), HasSubstr("No such file"));
  EXPECT_THAT(complaint_of([&] { read_text_file(folder / ""); }), HasSubstr("Is a directory"));
  EXPECT_THAT(complaint_of([] { read_text_file("/dev/zero"); }), HasSubstr("larger than 16 MiB"));
}

TEST(Files, WritingThroughALinkKeepsTheLink) {
  const TemporaryFolder folder;
  std::filesystem::create_symlink(folder.file("target", "old"), folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_text_file(folder / "target"), "new");
}

TEST(Json, AbsurdNestingIsRefusedButBracketsInTextAreNot) {
  EXPECT_TRUE(parse_json(std::string(500, '[') + std::string(500, ']')).is_discarded());
  EXPECT_TRUE(parse_json(R"(["\")" + std::string(500, '[') + R"("])").is_array());
}

TEST(Json, PlanSurvivesARoundTrip) {
  const Plan plan{
      .models = {{"m", ModelOrigin::folder, "/m", "rev", Weights::random, 2}},
      .contenders = {{"a", "script", "/a.py", "/python", {"x==1"}, {{"k", "v"}}}},
      .cases = {{"m", Task::named("train"), 2, 3, Precision::bf16, {DeviceType::cuda, 1}, 4, 1}},
      .rules = {Protocol::classic, 0.1, Seconds(2), 3, 4, 5, 6},
      .texts = {"text"},
      .seed = 7,
      .memory_limit = 8};
  const auto copy = Json(plan).get<Plan>();
  EXPECT_EQ(Json(copy), Json(plan));
  EXPECT_EQ(copy.cases, plan.cases);
  EXPECT_EQ(copy.rules.budget, Seconds(2));
}

}  // namespace
}  // namespace mlrace
