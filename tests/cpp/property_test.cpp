// What must hold for any input, tried on seeded ones.

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "domain/run_json.hpp"
#include "exchange/result_file.hpp"
#include "exchange/sheet.hpp"
#include "fixtures/plans.hpp"
#include "report/csv.hpp"
#include "report/render.hpp"
#include "stats/describe.hpp"
#include "stats/unpaired.hpp"
#include "store/store.hpp"

namespace mlrace {
namespace {

class Property : public testing::TestWithParam<std::uint64_t> {
 protected:
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine); }
  double time() { return std::lognormal_distribution(0.0, 3.0)(engine); }

  std::string awkward_text() {
    const Strings pieces{"a",  "Ü",  "模", " ", ",", ";",  "\"", "'",
                         "\n", "\\", "<",  "=", "|", "%s", "{}"};
    std::string text = "x";
    for (int left = between(0, 8); left > 0; --left) text += pieces[engine() % pieces.size()];
    return text + "x";
  }

  mlrace::Run any_run() {
    mlrace::Run run{.id = "id", .command = awkward_text(), .machine = {.cpu = awkward_text()}};
    run.plan.contenders = {{"a", "script"}};
    for (int cases = between(1, 4); cases > 0; --cases) {
      const std::size_t position = run.cases.size();
      CaseResult& outcome = run.cases[position] = {
          .spec = {awkward_text(), Task::named("forward"), cases, between(1, 999)}};
      run.plan.cases.push_back(outcome.spec);
      for (int number = between(1, 3); number > 0; --number) {
        const std::string name = awkward_text() + std::to_string(number);
        outcome.results.push_back(
            {.name = name, .latency_ms = {time()}, .versions = {{name, awkward_text()}}});
        const std::chrono::nanoseconds wall(between(1, 1'000'000'000));
        run.samples[position][name] = {{between(1, 8), between(1, 99), Phase::timed, {wall, wall}}};
      }
    }
    return run;
  }

  std::mt19937_64 engine{GetParam()};
  TemporaryFolder folder;
  Progress silence;
};

TEST_P(Property, PlanHasEachCombinationOnce) {
  std::string line = "tiny-bert";
  std::size_t combinations = 1;
  for (const char* axis : {"batch", "seq", "threads"}) {
    std::set<int> distinct;
    line += fmt::format(" --{} ", axis);
    for (int left = between(1, 5); left > 0; --left)
      line += fmt::format("{},", *distinct.insert(between(1, 4)).first);
    combinations *= distinct.size();
  }
  std::set<std::string> cases;
  for (const Case& spec : plan_of(line).cases)
    EXPECT_TRUE(cases.insert(dump_json(spec)).second) << line;
  EXPECT_EQ(cases.size(), combinations) << line;
}

TEST_P(Property, MedianLiesInItsIntervalAndScalesWithTheUnit) {
  std::vector<double> times(static_cast<std::size_t>(between(6, 200)));
  std::ranges::generate(times, [&] { return time(); });
  const double median = stats::median(times);
  std::ranges::sort(times);
  const auto interval = stats::median_interval(times).value_or(stats::Interval{});
  EXPECT_THAT(median, testing::AllOf(testing::Gt(interval.low), testing::Lt(interval.high)));
  for (double& one : times) one *= 1024;
  EXPECT_DOUBLE_EQ(stats::median(times), 1024 * median);
}

TEST_P(Property, UnpairedChangeIsAntisymmetricAndMoreCasesNeverMakeItSlower) {
  const stats::Timing one{time()};
  const stats::Timing other{one.time * between(100, 160) / 100};
  const auto change = stats::unpaired_change(one, other, 1, stats::kUsualDrift);
  const auto back = stats::unpaired_change(other, one, 1, stats::kUsualDrift);
  EXPECT_NEAR(change.gap.value, -back.gap.value, 1e-12);
  EXPECT_FALSE(back.is_slower);
  EXPECT_LE(stats::unpaired_change(one, other, 50, stats::kUsualDrift).is_slower, change.is_slower);
}

TEST_P(Property, RunSurvivesTheStoreAndItsJson) {
  const mlrace::Run run = any_run();
  Store store(folder / "store");
  ASSERT_TRUE(store.add_whole_run(run));
  mlrace::Run stored = store.load("id");
  store.load_samples(stored);
  EXPECT_EQ(run_to_json(stored), run_to_json(run));

  mlrace::Run imported =
      read_result_file(folder.file("run.json", render(run, Format::json)), {}, silence);
  imported.imported.reset();
  EXPECT_EQ(run_to_json(imported), run_to_json(run));
}

TEST_P(Property, CsvKeepsEveryResultInARowAndEveryFigureExact) {
  const mlrace::Run run = any_run();
  const auto rows = read_sheet(render(run, Format::csv), ',');
  const Strings& header = rows.at(0).cells;
  const auto column = [&](const char* name) {
    return static_cast<std::size_t>(std::ranges::find(header, name) - header.begin());
  };
  std::size_t row = 0;
  for (const auto& [position, outcome] : run.cases) {
    for (const Result& result : outcome.results) {
      const Strings& cells = rows.at(++row).cells;
      EXPECT_EQ(cells.size(), header.size());
      EXPECT_EQ(cells.at(column("name")), printable(result.name));
      EXPECT_EQ(std::stod(cells.at(column("latency_median_ms"))), result.latency_ms.median);
    }
  }
  EXPECT_EQ(rows.size(), row + 1);
}

TEST_P(Property, TensorsSurviveTheirFile) {
  const Shape shape{between(1, 5), between(1, 5)};
  std::vector<double> values(static_cast<std::size_t>(shape[0] * shape[1]));
  std::ranges::generate(values, [&] { return time(); });
  const std::string name = awkward_text();
  TensorFile file(folder.tensor(values, shape, name));
  EXPECT_EQ(file.tensors().at(name).shape, shape);
  EXPECT_EQ(file.values(file.tensors().at(name), 0, values.size()), values);
}

INSTANTIATE_TEST_SUITE_P(Seeded, Property, testing::Range<std::uint64_t>(0, 25));

}  // namespace
}  // namespace mlrace
