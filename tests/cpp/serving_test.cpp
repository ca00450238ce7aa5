#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "serving/answer_check.hpp"
#include "serving/event_stream.hpp"
#include "serving/load.hpp"
#include "serving/prompts.hpp"
#include "serving/rate_search.hpp"
#include "serving/server_process.hpp"
#include "serving/serving_caveats.hpp"

namespace mlrace {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Serving, EventsAreTheSameWhereverAPacketEnds) {
  const std::string_view bytes =
      ": hi\r\n\r\ndata:a\r\ndata:b\r\n\r\nid: 1\nevent: ping\ndata:c\n\ndata:d\r\rdata:e";
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    Strings events;
    const auto keep = [&](std::string_view name, std::string_view data) {
      events.push_back(fmt::format("{}{}", name, data));
    };
    EventStream stream;
    stream.feed(bytes.substr(0, cut), keep);
    stream.feed(bytes.substr(cut), keep);
    stream.finish(keep);
    EXPECT_THAT(events, ElementsAre("a\nb", "pingc", "d", "e")) << cut;
  }
}

// By Pollaczek and Khinchine, a fixed service time S at a use of r has a mean wait of rS / 2(1 -
// r).
TEST(Serving, ArrivalsQueueAsPoissonsDo) {
  constexpr std::size_t kRequests = 400'000;
  for (const double use : {0.5, 0.8}) {
    double free_at = 0;
    double waited = 0;
    for (const Seconds arrival : arrival_times(kRequests, use, 7)) {
      waited += std::max(0.0, free_at - arrival.count());
      free_at = std::max(free_at, arrival.count()) + 1;
    }
    EXPECT_NEAR(waited / kRequests / (use / (2 * (1 - use))), 1, 0.05);
  }
  EXPECT_EQ(arrival_times(9, 2, 1), arrival_times(9, 2, 1));
  EXPECT_NE(arrival_times(9, 2, 1), arrival_times(9, 2, 2));
}

TEST(Serving, SearchEndsJustBelowTheHighestRate) {
  for (const double highest : {0.11, 1.0, 37.0, 999.0}) {
    const auto found =
        find_highest_rate({3, 1.12, 0.1, 1000}, [&](double rate) { return rate <= highest; });
    EXPECT_LE(found.value_or(0), highest);
    EXPECT_GT(found.value_or(0), highest / 1.06);
  }
  EXPECT_EQ(find_highest_rate({3, 2, 0.1, 1000}, [](double) { return true; }), 1000);
  EXPECT_EQ(find_highest_rate({3, 2, 0.1, 1000}, [](double) { return false; }), std::nullopt);
}

TEST(Serving, PromptsHaveTheLengthAskedFor) {
  // A small vocabulary has few words that are one token.
  for (const int single_every : {2, 30}) {
    PromptSource source{.added_tokens = 1};
    for (int word = 0; word < 300; ++word) {
      const int tokens = word % single_every == 0 ? 1 : 2 + word % 4;
      source.prose.push_back(
          {fmt::format(" {}{}", word, std::string(static_cast<std::size_t>(tokens), '#')), tokens});
    }
    for (const int seq : {12, 40}) {
      const Case spec{.seq = seq, .load = {.shared_prefix = 7}};
      PromptWriter writer(source, spec, 1);
      for (int count = 0; count < 50; ++count)
        EXPECT_EQ(std::ranges::count(writer.next(), '#'), seq - 1);
    }
  }
}

OutputCheck check_of(const std::string& answer, double limit) {
  const ExpectedAnswer expected{{{{" the"}, {" a", 0.004}, {" there", 0.5}},
                                 {{" the cat"}, {" the", 0.003, true}, {" the dog", 0.1}}}};
  return AnswerCheck({"prompt"}, {expected})
      .judge("one", {{.text = answer}}, limit, true, std::identity());
}

TEST(Serving, AnswerMayLeaveTheReferenceOnlyAtANearTie) {
  using enum AgreementState;
  EXPECT_EQ(check_of("the cat", 0.005).agreement.state, match);
  EXPECT_EQ(check_of(" a bird", 0.005).agreement.state, close);
  EXPECT_EQ(check_of(" the", 0.005).agreement.state, close);
  EXPECT_EQ(check_of(" the dog", 0.08).agreement.state, close);
  for (const char* wrong : {" the dog", " there is", " the end", "", " nothing"})
    EXPECT_EQ(check_of(wrong, 0.005).agreement.state, mismatch) << wrong;
  EXPECT_THAT(check_of(" the dog", 0.005).fault, HasSubstr(R"(clearly has " the cat")"));
}

TEST(Serving, EmptyAnswersNeverAgree) {
  AnswerCheck check({"prompt"}, {});
  for (const char* server : {"one", "two"}) {
    EXPECT_EQ(check.judge(server, {{.text = " \n"}}, 0.005, true, std::identity()).agreement.state,
              AgreementState::unchecked);
  }
  EXPECT_EQ(check.confirmed_first(), std::nullopt);
  EXPECT_TRUE(check.judge("three", {{.text = "word"}}, 0.005, true, std::identity()).is_mismatch());
}

TEST(Serving, PlaceholdersAreFilledOnce) {
  EXPECT_EQ(fill_placeholders(R"({"n": {a}} {{ .B }} {b} {)", {{"a", "{b}"}, {"b", "2"}}),
            R"({"n": {b}} {{ .B }} 2 {)");
}

TEST(Serving, GeneratorSaysWhenItIsTheLimit) {
  const auto caveats_with = [](double lag_ms, double busy) {
    const ServedWindow window{.is_counted = true,
                              .seconds = 1,
                              .median_ms = 30,
                              .lag_ms = lag_ms,
                              .generator_busy = busy};
    const CaseResult outcome{.results = {{.name = "one", .serving = Serving{.windows = {window}}}}};
    return join(serving_caveats(outcome), " ");
  };
  EXPECT_THAT(caveats_with(1, 0.2), testing::Not(HasSubstr("generator")));
  EXPECT_THAT(caveats_with(9, 0.2), HasSubstr("generator was itself the limit"));
  EXPECT_THAT(caveats_with(0, 0.9), HasSubstr("generator was itself the limit"));
}

}  // namespace
}  // namespace mlrace
