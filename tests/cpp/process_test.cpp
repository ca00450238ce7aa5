#include <csignal>

#include "domain/failure.hpp"
#include "fixtures/helpers.hpp"
#include "process/jobs.hpp"
#include "protocol/contender_client.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

WaitOptions patient() { return {Seconds(30)}; }

Command shell(const std::string& script) { return {{"/bin/sh", "-c", script}}; }

// A worker that greets, reads one request, and then does this.
std::string fate_of_worker(const std::string& action, const WaitOptions& waiting = patient()) {
  ContenderClient client(
      std::make_unique<Connection>(
          shell(R"(echo '{"hello":"mlrace-worker","protocol":1}' >&3; read -r _ <&3; )" + action)),
      waiting);
  try {
    return std::to_string(client.step(1).get().at(0).wall.count());
  } catch (const Failure& failure) {
    return fmt::format("{}: {}", name_of(failure.status()), failure.what());
  }
}

std::string fate_of_reply(const std::string& reply) {
  return fate_of_worker(fmt::format("echo '{}' >&3; sleep 100", reply));
}

TEST(Child, ReportsItsExitAndTheEndOfItsOutput) {
  Child child({{"/bin/sh", "-c", "echo $ADDED-${HOME:-unset} >&2; exit 3"},
               {{"ADDED", "yes"}, {"HOME", std::nullopt}}});
  EXPECT_EQ(child.wait(patient()).describe(), "exited with status 3");
  EXPECT_EQ(child.output_tail(), "yes-unset\n");
}

TEST(Child, MissingProgramIsNamed) {
  Child child({{"/no/such/program"}});
  EXPECT_FALSE(child.wait(patient()).succeeded());
  EXPECT_THAT(child.output_tail(), HasSubstr("cannot run /no/such/program: No such file"));
}

TEST(Child, PausesAndEndsEvenAnOrphanInASessionOfItsOwn) {
  pid_t orphan = 0;
  {
    Child child(shell(R"((setsid sh -c 'echo $$ >&3; while :; do :; done' &); sleep 100)"));
    orphan = std::stoi(child.read_line(patient()).value_or("0"));
    const auto state = [&] { return read_text_file(fmt::format("/proc/{}/status", orphan)); };
    child.pause();
    EXPECT_THAT(state(), HasSubstr("(stopped)"));
    child.resume();
    EXPECT_THAT(state(), Not(HasSubstr("(stopped)")));
    child.pause();
  }
  EXPECT_EQ(kill(orphan, 0), -1);
}

TEST(Child, LongMessageArrivesWhole) {
  Child child(shell("head -n 1 <&3 | wc -c >&3"));
  child.send_line(std::string(3'000'000, 'x'));
  EXPECT_EQ(child.read_line(patient()), "3000001");
}

TEST(Worker, FloodOfOutputIsNoObstacle) {
  EXPECT_EQ(fate_of_worker(R"(head -c 5000000 /dev/zero; head -c 5000000 /dev/zero >&2
                              echo '{"ok":true,"wall_ns":[7],"cpu_ns":[0]}' >&3)"),
            "7");
}

TEST(Worker, DeathNamesTheSignalAndTheLastWords) {
  EXPECT_EQ(fate_of_worker("echo bye; kill -9 $$"),
            "crashed: the worker was killed by SIGKILL; its last output: bye");
}

TEST(Worker, DeathIsSeenThoughAChildHoldsTheSocket) {
  EXPECT_EQ(fate_of_worker("sleep 100 & exit 4"), "crashed: the worker exited with status 4");
}

TEST(Worker, HangEndsAtTheTimeoutWhateverItIgnoresOrPrints) {
  EXPECT_THAT(fate_of_worker("trap '' TERM; yes", {Seconds(0.3)}),
              testing::StartsWith("timeout: no answer within 300 ms"));
}

TEST(Worker, EndlessMessageIsCutOff) {
  EXPECT_EQ(fate_of_worker("cat /dev/zero >&3"),
            "crashed: the worker sent a message of more than 16 MiB");
}

TEST(Worker, NonsenseIsACrash) {
  for (const char* reply :
       {"hello", "[]", "{}", R"({"ok":true})", R"({"ok":false,"message":3})",
        R"({"ok":true,"wall_ns":[],"cpu_ns":[]})", R"({"ok":true,"wall_ns":[-1],"cpu_ns":[1]})",
        R"({"ok":true,"wall_ns":["1"],"cpu_ns":[1]})",
        R"({"ok":true,"wall_ns":[1e300],"cpu_ns":[1]})", R"({"ok":true,"wall_ns":1,"cpu_ns":1})"}) {
    EXPECT_THAT(fate_of_reply(reply), testing::StartsWith("crashed: the worker answered nonsense"))
        << reply;
  }
}

TEST(Worker, RefusalKeepsItsKindAndReason) {
  EXPECT_EQ(fate_of_reply(R"({"ok":false,"kind":"unsupported","message":"no"})"),
            "unsupported: no");
  EXPECT_EQ(fate_of_reply(R"({"ok":false,"kind":"input","message":"no"})"), "setup_failed: no");
}

TEST(Jobs, EachWaitsForItsChildWhileTheOthersRun) {
  const TemporaryFolder folder;
  const Path meeting = folder.file("meeting", "");
  // Neither child ends until the other has begun.
  const auto meet = [&] {
    Child child(shell(fmt::format("echo >> {0}; until [ $(wc -l < {0}) = 2 ]; do sleep 0.01; done",
                                  meeting.string())));
    EXPECT_TRUE(child.wait(patient()).succeeded());
  };
  run_side_by_side(std::vector<std::function<void()>>{meet, meet});
  EXPECT_EQ(read_text_file(meeting), "\n\n");
}

TEST(Jobs, ClaimKeepsTheOthersOutAndAFaultIsThrown) {
  Claims claims;
  std::string events;
  const auto job = [&] {
    const Claim claim(claims, "the same");
    events += '(';
    Child(shell("sleep 0.1")).wait(patient());
    events += ')';
    if (events.size() == 4) throw InputError("the second");
  };
  EXPECT_EQ(complaint_of<InputError>(
                [&] { run_side_by_side(std::vector<std::function<void()>>{job, job}); }),
            "the second");
  EXPECT_EQ(events, "()()");
}

TEST(Worker, AnotherProtocolVersionIsRefused) {
  ContenderClient client(
      std::make_unique<Connection>(shell(R"(echo '{"hello":"mlrace-worker","protocol":2}' >&3)")),
      patient());
  EXPECT_EQ(complaint_of<Failure>([&] { client.seal(); }),
            "the worker speaks protocol 2, and this mlrace 1");
}

}  // namespace
}  // namespace mlrace
