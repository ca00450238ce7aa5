// Reads the text of simulated races as a person would, and holds its sentences to its table.

#include <random>
#include <regex>

#include "fixtures/helpers.hpp"
#include "fixtures/noise.hpp"
#include "report/case_table.hpp"

namespace mlrace {
namespace {

struct Shown {
  double value = 0;
  std::optional<std::pair<double, double>> interval;
};

std::map<std::string, Shown> ratios_shown(const Table& table) {
  static const std::regex cell(R"(([\d.]+)x(?: \(([\d.]+)-([\d.]+)\))?)");
  const auto column = std::ranges::find(table.columns, "vs fastest", &Table::Column::title);
  std::map<std::string, Shown> shown;
  for (const Table::Row& row : table.rows) {
    std::smatch found;
    EXPECT_TRUE(std::regex_match(
        row.cells.at(static_cast<std::size_t>(column - table.columns.begin())), found, cell));
    Shown& own = shown[row.cells[0]] = {std::stod(found[1])};
    if (found[2].matched) own.interval = {std::stod(found[2]), std::stod(found[3])};
  }
  return shown;
}

// The contenders of a simulation have one letter each.
Strings names_before(const std::string& text, const std::string& words) {
  const std::size_t end = text.find(words);
  if (end == std::string::npos) return {};
  Strings names = split(text.substr(0, end), ' ');
  for (std::string& name : names) std::erase(name, ',');
  std::erase_if(names, [](const std::string& name) { return name.size() > 1; });
  return names;
}

void check_text(const CaseResult& outcome, const Rules& rules, std::set<std::string>& seen) {
  static const std::regex next(R"((\w), the next, takes ([\d.]+)x)");
  static const std::regex bound(R"(at worst (\d+)%)");
  const Table table = case_table(outcome, rules.protocol);
  const Document under = case_conclusion(outcome, rules);
  const std::string text = render_text(under, {});
  SCOPED_TRACE(render_text({table}, {}) + text);
  ASSERT_LE(under.size(), 3);
  if (text.find("ahead so far") != std::string::npos ||
      text.find("the fastest") != std::string::npos) {
    EXPECT_THAT(text, HasSubstr("Take " + table.rows[0].cells[0]));
  }
  for (const char* words : {"is fastest", " tie,", "told apart", "ahead so far", "at worst"}) {
    if (text.find(words) != std::string::npos) seen.insert(words);
  }

  const auto shown = ratios_shown(table);
  const bool has_winner = text.find("is fastest") != std::string::npos;
  for (const auto& [name, ratio] : shown) {
    if (!ratio.interval) continue;
    EXPECT_LE(ratio.interval->second, 4.1 * ratio.interval->first);
    EXPECT_TRUE(!has_winner || ratio.interval->first >= 1) << name;
  }
  for (const std::string& name : names_before(text, "could not be told apart")) {
    const Shown& ratio = shown.at(name);
    EXPECT_LE(ratio.interval ? ratio.interval->first : ratio.value / 1.1, 1) << name;
  }
  for (const std::string& name : names_before(text, " tie,"))
    EXPECT_LE(shown.at(name).value, 1.005 + rules.tie) << name;
  if (std::smatch found; std::regex_search(text, found, next)) {
    EXPECT_EQ(shown.at(found[1]).value, std::stod(found[2]));
    EXPECT_GE(std::stod(found[2]), 1);
    for (const std::string& name : names_before(text, "could not be told apart"))
      EXPECT_LE(shown.at(name).value, std::stod(found[2])) << name;
  }
  for (const Table::Row& row : table.rows) {
    const std::string& name = row.cells.front();
    if (outcome.verdict.kind != VerdictKind::unresolved || row.tone != Tone::good) continue;
    const auto& interval = shown.at(name).interval;
    EXPECT_TRUE(!interval || interval->first <= 1) << name;
  }
  if (std::smatch found; std::regex_search(text, found, bound)) {
    EXPECT_LE(std::stoi(found[1]), 25);
  }
}

TEST(SentenceSimulation, AgreesWithItsTable) {
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    std::mt19937_64 engine(seed);
    const auto any = [&](const auto& choices) { return choices[engine() % choices.size()]; };
    std::vector<double> slowness(2 + engine() % 3);
    for (double& factor : slowness) factor = any(std::array{1.0, 1.0, 1.02, 1.1, 1.5, 3.5});
    const Rules rules{.budget = Seconds(any(std::array{0.3, 1.0, 2.0, 5.0, 20.0}))};
    check_text(race_under(any(kNoises), slowness, seed, {.rules = rules}), rules, seen);
  }
  EXPECT_EQ(seen.size(), 5) << "every kind of sentence must have been read";
}

}  // namespace
}  // namespace mlrace
