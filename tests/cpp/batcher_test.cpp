#include "serve/batcher.hpp"

#include <future>
#include <semaphore>

#include <gmock/gmock.h>

#include "serve/limits.hpp"

namespace mlrace::serve {
namespace {

using testing::ElementsAre;

// Its model answers a text with that text, and takes a batch only when the test lets it.
class BatcherTest : public testing::Test {
 public:
  using Result = std::variant<Answers, Refusal>;

  std::future<Result> ask(const Strings& texts, bool is_abandoned = false) {
    const auto promise = std::make_shared<std::promise<Result>>();
    batcher.add({texts.begin(), texts.end()}, std::make_shared<std::atomic<bool>>(is_abandoned),
                [promise](Result result) { promise->set_value(std::move(result)); });
    return promise->get_future();
  }

  // Whatever is asked next waits together.
  void keep_busy() {
    ask({"0"});
    has_begun.acquire();
  }

  void let_all_run() { may_go_on.release(limit::kQueuedExamples); }

  static std::string said(std::future<Result>& future) {
    const Result result = future.get();
    if (const auto* refusal = std::get_if<Refusal>(&result)) return refusal->what();
    std::string texts;
    for (const Bundle::Answer& answer : std::get<Answers>(result))
      texts += answer.text.value_or("");
    return texts;
  }

  Answers predict(const std::vector<Bundle::Example>& examples) {
    has_begun.release();
    may_go_on.acquire();
    Answers answers;
    std::string& batch = batches.emplace_back();
    for (const Bundle::Example& example : examples) {
      if (example.texts.at(0) == "!") throw BundleError("it is bad");
      batch += example.texts.at(0);
      answers.push_back({.text = example.texts.at(0)});
    }
    return answers;
  }

  std::counting_semaphore<> has_begun{0};
  std::counting_semaphore<> may_go_on{0};
  Strings batches;
  Batcher batcher{std::bind_front(&BatcherTest::predict, this), {.tokens = 4}};
};

TEST_F(BatcherTest, ShortRequestsShareABatchWithALongOneAndEndBeforeIt) {
  keep_busy();
  auto lengthy = ask({"a", "b", "c", "d", "e", "f"});
  auto one = ask({"x"});
  auto other = ask({"y"});
  let_all_run();
  EXPECT_EQ(said(lengthy), "abcdef");
  EXPECT_EQ(said(one) + said(other), "xy");
  EXPECT_THAT(batches, ElementsAre("0", "fxye", "dcba"));
}

TEST_F(BatcherTest, BadExampleFailsOnlyItsOwnRequest) {
  keep_busy();
  auto before = ask({"a"});
  auto bad = ask({"b", "c", "d", "e", "!"});
  auto after = ask({"f", "g"});
  let_all_run();
  EXPECT_EQ(said(before), "a");
  EXPECT_EQ(said(bad), "input 4: it is bad");
  EXPECT_EQ(said(after), "fg");
  EXPECT_EQ(batcher.counts().queued, 0);
}

TEST_F(BatcherTest, AbandonedRequestCostsTheModelNothing) {
  auto gone = ask({"a", "b"}, /*is_abandoned=*/true);
  EXPECT_EQ(said(gone), "the client has hung up");
  EXPECT_THAT(batches, ElementsAre());
  EXPECT_EQ(batcher.counts().queued, 0);
}

TEST_F(BatcherTest, FullQueueRefusesAtOnce) {
  keep_busy();
  ask(Strings(limit::kQueuedExamples, "a"));
  EXPECT_THROW(ask({"b"}), Refusal);
  let_all_run();
}

}  // namespace
}  // namespace mlrace::serve
