#include "explain/trace.hpp"

#include <algorithm>

namespace mlrace {
namespace {

constexpr int kPartTrack = 1;
constexpr int kOperatorTrack = 2;

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace

// Slices on a track must not overlap. So an operator follows the one before if it ran beside that,
// or if its profiler tells no start.
void Trace::add(const std::string& title, const CallProfile& call, const PartMap& map) {
  const int process = ++processes_;
  const auto name = [&](const char* what, int track, const std::string& text) {
    events_.push_back({{"ph", "M"},
                       {"name", what},
                       {"pid", process},
                       {"tid", track},
                       {"args", {{"name", text}}}});
  };
  name("process_name", 0, title);
  name("thread_name", kPartTrack, "parts");
  name("thread_name", kOperatorTrack, "operators");

  std::vector<OperatorRun> runs = call.operators;
  std::erase_if(runs, [](const OperatorRun& run) { return run.time.count() <= 0; });
  std::ranges::stable_sort(runs, {}, &OperatorRun::start);
  std::chrono::nanoseconds end{};
  for (const OperatorRun& run : runs) {
    const auto first = runs.front().start;
    const auto start = run.start && first ? std::max(end, *run.start - *first) : end;
    end = start + run.time;
    const Part part = map.describe(map.key_of(run));
    for (const int track : {kPartTrack, kOperatorTrack}) {
      events_.push_back({{"ph", "X"},
                         {"name", track == kPartTrack ? part.name : run.name},
                         {"cat", name_of(part.kind)},
                         {"pid", process},
                         {"tid", track},
                         {"ts", microseconds(start)},
                         {"dur", microseconds(run.time)}});
    }
    events_.back()["args"] = {{"scopes", run.scopes}, {"pass", name_of(run.pass)}};
  }
}

std::string Trace::text() const {
  return dump_json({{"traceEvents", events_}, {"displayTimeUnit", "ms"}}) + '\n';
}

}  // namespace mlrace
