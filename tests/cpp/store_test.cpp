#include "store/store.hpp"

#include <SQLiteCpp/Database.h>

#include "domain/json.hpp"
#include "fixtures/helpers.hpp"

namespace mlrace {
namespace {

class StoreTest : public testing::Test {
 protected:
  void add_run(const std::string& id) const {
    Store(file).add_run(
        {.id = id, .command = "'); DROP TABLE runs; --", .plan = {.cases = {{}, {}}}});
  }

  [[nodiscard]] std::string query(const std::string& sql) const {
    return SQLite::Database(file.string()).execAndGet(sql).getString();
  }

  TemporaryFolder folder;
  Path file = folder / "state/results.sqlite";
};

TEST_F(StoreTest, CaseComesBackAsItWasSaved) {
  const CaseResult outcome{
      .spec = {"model", Task::named("forward"), 2, 8},
      .verdict = {VerdictKind::single, {"a"}, {"caveat"}},
      .results = {{.name = std::string("a\0b", 3),
                   .latency_ms = {0.1 + 0.2},
                   .effective = {{"xla", true}, {"threads", std::int64_t{2}}}}}};
  add_run("one");
  Store(file).save_case("one", 1, outcome);
  const mlrace::Run run = Store(file).load("one");
  EXPECT_EQ(Json(run.cases.at(1)), Json(outcome));
  EXPECT_EQ(run.command, "'); DROP TABLE runs; --");
  EXPECT_FALSE(run.has_finished(0));
  EXPECT_EQ(Store(file).list().at(0).finished_cases, 1);
}

TEST_F(StoreTest, SamplesAreVisibleAtOnceAndANewAttemptReplacesThem) {
  add_run("one");
  Store store(file);
  const std::vector<Sample> samples{{2, 7, Phase::timed, {std::chrono::seconds(12), {}}}};
  store.add_samples("one", 0, "a", samples);
  store.add_samples("one", 1, "a", samples);
  EXPECT_EQ(
      query(
          "SELECT printf('%s %d %d %s %d', contender, launch, round, phase, wall_ns) FROM samples"),
      "a 2 7 timed 12000000000");
  store.begin_case("one", 0);
  EXPECT_EQ(query("SELECT group_concat(position) FROM samples"), "1");
}

TEST_F(StoreTest, RunIsFoundByItsStartOrAsLast) {
  EXPECT_THAT(complaint_of([&] { return Store(file).load("last"); }), HasSubstr("no runs yet"));
  add_run("ab2");
  add_run("aa1");
  EXPECT_EQ(Store(file).load("last").id, "aa1");
  EXPECT_EQ(Store(file).load("ab").id, "ab2");
  EXPECT_THAT(complaint_of([&] { return Store(file).load("a"); }), HasSubstr("more than one"));
  EXPECT_THAT(complaint_of([&] { return Store(file).load("%"); }), HasSubstr("no run '%'"));
}

TEST_F(StoreTest, NewerStoreIsRefusedAndLeftAlone) {
  add_run("one");
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  EXPECT_THAT(complaint_of([&] { const Store store(file); }), HasSubstr("version 99"));
  EXPECT_EQ(query("PRAGMA user_version"), "99");
}

TEST_F(StoreTest, OtherFileIsNotOverwritten) {
  const std::string content(200, 'x');
  const Path other = folder.file("other", content);
  EXPECT_THAT(complaint_of<Error>([&] { const Store store(other); }), HasSubstr("move it aside"));
  EXPECT_EQ(read_text_file(other), content);
}

TEST_F(StoreTest, LogStaysSmallDuringALongRun) {
  add_run("run");
  Store store(file);
  const std::vector<Sample> samples(3);
  for (int turn = 0; turn < 500; ++turn) store.add_samples("run", 0, "a", samples);
  EXPECT_LT(std::filesystem::file_size(file.string() + "-wal"), 512 * kKiB);
  EXPECT_EQ(query("SELECT count(*) FROM samples"), "1500");
}

TEST_F(StoreTest, ReadingAMissingStoreCreatesNothing) {
  EXPECT_TRUE(Store(file, Store::Access::read).list().empty());
  EXPECT_FALSE(std::filesystem::exists(file.parent_path()));
}

}  // namespace
}  // namespace mlrace
