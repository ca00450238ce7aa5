#include "cluster/job.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "cluster/job_array.hpp"
#include "cluster/job_folder.hpp"
#include "domain/case.hpp"
#include "machine/topology.hpp"
#include "plan/cases.hpp"
#include "process/signals.hpp"
#include "provision/setup_context.hpp"
#include "run/cases.hpp"
#include "run/timing_lock.hpp"

namespace mlrace {
namespace {

// On the node's own disk.
class LocalFolder {
 public:
  LocalFolder() : path_(std::filesystem::temp_directory_path() / "mlrace-job-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw Error("cannot create {}: {}", path_, last_system_error());
  }
  LocalFolder(const LocalFolder&) = delete;
  LocalFolder& operator=(const LocalFolder&) = delete;
  ~LocalFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] Path operator/(const char* name) const { return Path(path_) / name; }

 private:
  std::string path_;
};

void fit_to_node(Case& spec, Topology& topology) {
  const CpuCount cpus{topology.default_threads, topology.machine.logical_cpus};
  if (spec.threads == 0) spec.threads = cpus.threads_for(spec.replicas);
  if (const int needed = std::max(spec.threads, spec.replicas); needed > cpus.most_threads) {
    throw InputError("a case needs {} CPUs, and this node has {}", needed, cpus.most_threads);
  }
  topology.find_cards_for({spec});
}

// Slurm ends a job by signalling all its processes, and a worker may get its signal first.
void rule_out_cancellation(const CaseResult& outcome) {
  if (std::ranges::any_of(outcome.results, is_failure, &Result::status)) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    throw_if_interrupted();
  }
}

}  // namespace

void run_job(const Path& folder, const Context& context) {
  const std::size_t index = JobArray::own_index();
  const JobFolder job_folder(folder);
  JobPlan job_plan = job_folder.read_plan();
  if (index >= job_plan.shares.size()) throw InputError("the run has no job {}", index);
  Positions positions = job_plan.shares[index];
  std::erase_if(positions, [&](std::size_t position) { return job_folder.has_result(position); });
  if (positions.empty()) return;

  // All was fetched beforehand, and without a network each attempt would take minutes to fail.
  setenv("HF_HUB_OFFLINE", "1", 1);
  setenv("UV_OFFLINE", "1", 1);
  RunOutcome ended{std::move(job_plan.run)};
  Run& run = ended.run;
  Topology topology = Topology::detect();
  for (const std::size_t position : positions) fit_to_node(run.plan.cases.at(position), topology);
  run.machine = topology.machine;

  const LocalFolder local;
  Paths paths = context.paths;
  paths.scratch = local / "scratch";
  Store store(local / "results.sqlite");
  store.add_run(run);
  Cache cache(paths.cache, context.progress);
  const SetupContext setup{run.plan,         context.catalogue, paths,           cache,
                           context.progress, *context.launcher, run.machine.gpus};
  TimingLock timing_lock(context);
  const PreparedModels prepared_models = provision(run, positions, CaseList::fixed, setup);
  timing_lock.take_for_timing();
  race_cases(
      ended, {positions}, prepared_models, setup, topology, store, [&](std::size_t position) {
        Run result{
            .id = run.id, .machine = run.machine, .cases = {{position, run.cases.at(position)}}};
        rule_out_cancellation(result.cases.at(position));
        for (Result& one : result.cases.at(position).results) one.node = JobArray::own_node();
        store.load_samples(result);
        job_folder.write_result(position, result);
      });
  if (ended.error) throw Error("{}", *ended.error);
  if (ended.interrupted) throw Interrupted();
}

}  // namespace mlrace
