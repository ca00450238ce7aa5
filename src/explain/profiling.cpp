#include "explain/profiling.hpp"

#include <algorithm>
#include <list>

#include "analysis/advice.hpp"
#include "analysis/roofline.hpp"
#include "process/signals.hpp"
#include "race/contender_run.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr int kLeastTurns = 3;
constexpr int kMostTurns = 15;
constexpr Seconds kTimeForEach{1.5};

struct Subject {
  ProfiledContender profiled;
  std::unique_ptr<ProcessRunner> runner;
  bool is_reference = false;
};

class CaseProfiler {
 public:
  explicit CaseProfiler(const RacedCase& raced)
      : raced_(raced),
        spec_(raced.outcome.spec),
        launches_(raced, spec_),
        batches_(launches_.batches_a_step()),
        generates_(!definition_of(spec_.task).parts(spec_).empty()) {}

  CaseProfiles run() && {
    for (const Result& result : raced_.outcome.results) {
      if (result.latency_ms.median > 0) enter(result);
    }
    for_each([&](Subject& subject) { start(subject); });
    const SystemClock clock;
    const Seconds end = clock.now() + kTimeForEach * subjects_.size();
    for (int turn = 0; turn < kMostTurns && (turn < kLeastTurns || clock.now() < end); ++turn) {
      raced_.setup.progress.detail(fmt::format("turn {}", turn + 1));
      for_each([&](Subject& subject) { call_plainly(subject); });
      for_each([&](Subject& subject) { call_profiled(subject); });
    }
    if (!subjects_.empty()) read_outline();
    for (Subject& subject : subjects_) found_.contenders.push_back(std::move(subject.profiled));
    found_.padding_share = launches_.padding_share();
    return std::move(found_);
  }

 private:
  // One that left the race early has a median of other rounds than the rest, when the machine may
  // have had another speed. Its ratio is of the same rounds.
  [[nodiscard]] double raced_ms(const Result& result) const {
    return comparable_ms(result, raced_.outcome).value_or(result.latency_ms.median.value_or(0));
  }

  void enter(const Result& result) try {
    const Contender& contender = raced_.contender(result.name);
    if (!raced_.setup.catalogue.stack(contender.stack).has_profiler)
      throw Failure(Status::unsupported, "mlrace knows no profiler for it");
    const Case spec = as_run_by(contender, spec_);
    Subject& subject = subjects_.emplace_back(
        Subject{{result.name, raced_ms(result)},
                launches_.runner(result.name, raced_.worker(result.name), spec),
                contender.stack == Catalogue::kReference && spec.api == Api::low &&
                    !quantized_bits(spec.precision)});
    subject.runner->expect_start();
  } catch (const Failure& failure) {
    found_.not_profiled[result.name] = failure.what();
  }

  // One that fails leaves.
  template <typename Action>
  void for_each(Action action) {
    std::erase_if(subjects_, [&](Subject& subject) {
      throw_if_interrupted();
      try {
        action(subject);
        return false;
      } catch (const Failure& failure) {
        found_.not_profiled[subject.profiled.name] = failure.what();
        subject.runner->stop();
        return true;
      }
    });
  }

  // TorchScript optimises in its second call, and a profiler's first use loads it.
  void start(Subject& subject) {
    if (!subject.runner->start().first_call) subject.runner->call(1);
    profile(subject, generates_ ? Extent::first_token : Extent::whole);
  }

  CallProfile profile(Subject& subject, Extent extent) {
    CallProfile call =
        subject.runner->client().profile(extent, launches_.folder() / "profile.json");
    if (call.operators.empty()) throw Failure(Status::unsupported, "its profiler saw no operators");
    share_overlaps(call);
    return call;
  }

  // Each call follows another contender's, as in the race: some runtimes feel that more than
  // others.
  void resume(Subject& subject) {
    if (!subject.runner->is_running()) start(subject);
    if (Milliseconds(subject.profiled.raced_ms) * batches_ < kShortStep) subject.runner->call(1);
  }

  void call_plainly(Subject& subject) {
    resume(subject);
    subject.profiled.turns.push_back({subject.runner->call(1).calls.front()});
  }

  void call_profiled(Subject& subject) {
    resume(subject);
    ProfiledTurn& turn = subject.profiled.turns.back();
    turn.whole = profile(subject, Extent::whole);
    if (generates_) turn.first_token = profile(subject, Extent::first_token);
  }

  void read_outline() {
    StepOutline& outline = found_.outline;
    outline.phases = definition_of(spec_.task).phases(spec_);
    outline.batches = batches_;
    outline.ceiling =
        ceiling_for(spec_, raced_.topology.machine, load_ceilings(raced_.setup.paths.ceilings));
    try {
      ask_reference(outline);
    } catch (const Failure& failure) {
      raced_.setup.progress.note(
          fmt::format("The parts keep the runtimes' own names, since the reference failed: {}",
                      failure.what()));
    }
    if (outline.whole.size() > 1) return;
    std::vector<CallProfile> samples;
    for (const Subject& subject : subjects_) samples.push_back(subject.profiled.typical());
    std::ranges::move(outline_from(samples), std::back_inserter(outline.whole));
  }

  void ask_reference(StepOutline& outline) {
    const WorkerSpec* reference = raced_.reference();
    if (reference == nullptr) return;
    raced_.setup.progress.detail("reading the model's modules");
    const auto entered = std::ranges::find_if(subjects_, [](const Subject& subject) {
      return subject.is_reference && subject.runner->is_running();
    });
    const auto own = entered == subjects_.end() ? launches_.start_reference(*reference) : nullptr;
    ContenderClient& client = (own ? own : entered->runner)->client();
    outline.whole = client.outline(Extent::whole);
    if (generates_) outline.first_token = client.outline(Extent::first_token);
  }

  const RacedCase& raced_;
  const Case& spec_;
  Launches launches_;
  std::size_t batches_;
  bool generates_;
  std::list<Subject> subjects_;
  CaseProfiles found_;
};

}  // namespace

CaseProfiles profile_case(const RacedCase& raced) { return CaseProfiler(raced).run(); }

}  // namespace mlrace
