#include "cluster/submit.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include "analysis/differences.hpp"
#include "cluster/job_array.hpp"
#include "cluster/job_folder.hpp"
#include "domain/describe.hpp"
#include "machine/topology.hpp"
#include "process/signals.hpp"
#include "provision/cache.hpp"
#include "report/sentence.hpp"
#include "run/cases.hpp"
#include "run/timing_lock.hpp"

namespace mlrace {
namespace {

JobFolder folder_of(const Run& run, const Context& context) {
  return JobFolder(context.paths.store.parent_path() / "jobs" / run.id);
}

JobArray jobs_of(const Run& run, const Context& context) {
  return {"mlrace-" + run.id, context.progress};
}

// Neighbours stay together, since they can share their workers.
std::vector<Positions> divide(const Positions& positions, std::size_t most_jobs) {
  std::vector<Positions> shares(std::min(most_jobs, positions.size()));
  for (std::size_t index = 0; index < positions.size(); ++index) {
    shares[index * shares.size() / positions.size()].push_back(positions[index]);
  }
  return shares;
}

// Follows a run's jobs from the login node, and is the only one to write their results to the
// store.
class JobMonitor {
 public:
  JobMonitor(Run& run, const Context& context)
      : run_(run),
        progress_(context.progress),
        store_(context.paths.store),
        folder_(folder_of(run, context)),
        jobs_(jobs_of(run, context)),
        job_plan_(folder_.read_plan()) {}

  void submit_what_is_missing() {
    FileLock lock(folder_.path() / "submitting.lock");
    lock.acquire(FileLock::Mode::exclusive, progress_, [] {});
    // In this order, so that a job that ends meanwhile is either still queued or collected.
    const auto queue = jobs_.queue();
    collect();
    std::vector<std::size_t> missing = unfinished_jobs();
    std::erase_if(missing, [&](std::size_t job) { return queue.contains(job); });
    if (missing.empty()) return;
    jobs_.submit(missing, {own_executable(), "job", folder_.path()}, job_plan_.sbatch_options,
                 folder_.path());
    progress_.note(
        fmt::format("Submitted {} for run {}", count_of(missing.size(), "job"), run_.id));
  }

  // Slurm is asked ever more rarely, since a cluster's users share one controller.
  void follow() {
    constexpr Seconds kLongestPause{30};
    constexpr double kBackOff = 1.2;
    progress_.stage("Waiting for Slurm");
    for (Seconds pause{1}; !run_.is_complete(); pause = std::min(kLongestPause, pause * kBackOff)) {
      const auto queue = look_at_queue();
      collect();
      if (queue && queue->empty()) break;
      if (queue) show(*queue);
      if (!run_.is_complete()) rest(pause);
    }
    if (!run_.is_complete()) await_late_results();
    if (!run_.is_complete()) throw Error("{}", describe_losses());
  }

  void cancel() {
    forget_interruption();
    jobs_.cancel();
    progress_.note("Cancelled the jobs");
    collect();
  }

  void tidy_up() const {
    if (run_.is_complete()) folder_.remove();
  }

 private:
  // An NFS client may go on believing for a minute or more that a file is not there.
  void await_late_results() {
    constexpr Seconds kPatience{180};
    constexpr Seconds kPause{1};
    const std::set<std::size_t> failed = jobs_.known_to_have_failed();
    const auto is_awaited = [&](std::size_t job) {
      const auto is_on_its_way = [&](std::size_t position) {
        return !run_.has_finished(position) && !discarded_.contains(position);
      };
      return !failed.contains(job) && std::ranges::any_of(job_plan_.shares[job], is_on_its_way);
    };
    for (Seconds waited{0}; waited < kPatience; waited += kPause) {
      // Another mlrace that follows this run may have stored the results, and removed the files.
      run_.cases = store_.load(run_.id).cases;
      collect();
      if (std::ranges::none_of(unfinished_jobs(), is_awaited)) return;
      progress_.detail("the jobs have ended; waiting for their files to appear here");
      rest(kPause);
    }
  }

  void collect() {
    for (const std::size_t position : unfinished_cases(run_)) {
      if (!folder_.has_result(position)) continue;
      Run result;
      try {
        result = folder_.read_result(position);
      } catch (const Error& error) {
        progress_.note(fmt::format("The case counts as not measured; {}", error.what()));
        folder_.discard_result(position);
        discarded_.insert(position);
        continue;
      }
      merge(position, std::move(result));
    }
  }

  void merge(std::size_t position, Run result) {
    CaseResult& outcome = result.cases.at(0);
    if (run_.machine.cpu.empty()) {
      run_.machine = result.machine;
      store_.update_run(run_);
    } else if (!has_same_hardware(run_.machine, result.machine)) {
      outcome.verdict.caveats.push_back(
          fmt::format("This case's node has other hardware than the run's first: {}.",
                      describe_hardware(result)));
    }
    store_.replace_case(run_.id, position, outcome, result.samples[0]);
    run_.cases[position] = outcome;
    progress_.note(fmt::format("[{}/{}] {} on {}: {}", run_.finished_cases(),
                               run_.plan.cases.size(), describe(outcome.spec),
                               outcome.results.front().node.value_or(""),
                               headline(outcome, run_.plan.rules)));
  }

  [[nodiscard]] std::vector<std::size_t> unfinished_jobs() const {
    const auto is_finished = [&](std::size_t position) { return run_.has_finished(position); };
    std::vector<std::size_t> jobs;
    for (std::size_t job = 0; job < job_plan_.shares.size(); ++job) {
      if (!std::ranges::all_of(job_plan_.shares[job], is_finished)) jobs.push_back(job);
    }
    return jobs;
  }

  // A busy controller fails now and then, which is no reason to give up hours of waiting.
  std::optional<std::map<std::size_t, JobState>> look_at_queue() {
    constexpr int kMostFailures = 5;
    try {
      auto queue = jobs_.queue();
      failures_ = 0;
      return queue;
    } catch (const Error& error) {
      if (++failures_ < kMostFailures) return std::nullopt;
      throw Error("{}; the jobs go on, so wait until Slurm answers", error.what());
    }
  }

  void show(const std::map<std::size_t, JobState>& queue) const {
    const auto running = std::ranges::count_if(
        queue, [](const auto& job) { return job.second == JobState::running; });
    progress_.detail(fmt::format("{} of {} done; jobs: {} running, {} waiting",
                                 run_.finished_cases(), count_of(run_.plan.cases.size(), "case"),
                                 running, std::ssize(queue) - running));
  }

  void rest(Seconds time) const {
    constexpr Seconds kTick{0.1};
    for (; time > Seconds(0); time -= kTick) {
      throw_if_interrupted();
      progress_.tick();
      std::this_thread::sleep_for(kTick);
    }
  }

  [[nodiscard]] std::string describe_losses() const {
    constexpr std::size_t kLongestQuote = 200;
    const auto lost = unfinished_jobs();
    const Path log = JobArray::log_of(folder_.path(), std::to_string(lost.at(0)));
    std::string evidence = "the first left no log";
    try {
      const Strings lines = split(read_text_file(log), '\n');
      if (!lines.empty())
        evidence =
            fmt::format("{} ends with: {}", log.string(), shorten(lines.back(), kLongestQuote));
    } catch (const InputError&) {
      evidence +=
          ", so it was cancelled in the queue, or its node does not see " + folder_.path().string();
    }
    return fmt::format("{} ended early, and {}; remove any cause", count_of(lost.size(), "job"),
                       evidence);
  }

  Run& run_;
  Progress& progress_;
  Store store_;
  JobFolder folder_;
  JobArray jobs_;
  JobPlan job_plan_;
  std::set<std::size_t> discarded_;  // The positions whose files were damaged.
  int failures_ = 0;
};

}  // namespace

RunOutcome start_on_cluster(Run run, const Placement& placement, WaitMode wait_mode,
                            const Context& context) {
  jobs_of(run, context)
      .validate(std::min(placement.most_jobs, run.plan.cases.size()), placement.sbatch_options);
  Store store(context.paths.store);
  {
    Cache cache(context.paths.cache, context.progress);
    const TimingLock timing_lock(context);
    provision(run, unfinished_cases(run), CaseList::open,
              {run.plan, context.catalogue, context.paths, cache, context.progress,
               *context.launcher, run.machine.gpus});
  }
  run.machine = {};  // It will be that of the first node to report.
  folder_of(run, context)
      .write_plan(
          {run, divide(unfinished_cases(run), placement.most_jobs), placement.sbatch_options});
  store.add_run(run);
  return resume_on_cluster(std::move(run), wait_mode, context);
}

void remove_job_folder(const std::string& run, const Context& context) {
  // The id of an imported run is a stranger's, and must not lead to another folder.
  if (run.empty() || run.starts_with('.') || run.find('/') != std::string::npos) return;
  folder_of({.id = run}, context).remove();
}

bool is_on_cluster(const Run& run, const Context& context) {
  return folder_of(run, context).has_plan();
}

RunOutcome resume_on_cluster(Run run, WaitMode wait_mode, const Context& context) {
  RunOutcome ended{std::move(run)};
  JobMonitor monitor(ended.run, context);
  try {
    try {
      monitor.submit_what_is_missing();
      if (wait_mode == WaitMode::waits) monitor.follow();
      ended.detached = !ended.run.is_complete();
      monitor.tidy_up();
    } catch (const Interrupted&) {
      ended.interrupted = true;
      monitor.cancel();
    }
  } catch (const Error& error) {
    ended.error = error.what();
  }
  return ended;
}

}  // namespace mlrace
