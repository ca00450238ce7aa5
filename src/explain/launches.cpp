#include "explain/launches.hpp"

#include <algorithm>

#include "agreement/compare_outputs.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

// A framework, and the weights twice over while they are converted.
StartQueue::Limits limits_for(const RacedCase& raced, const Case& spec) {
  const auto& checkpoint = raced.prepared.checkpoint;
  return {static_cast<std::size_t>(raced.setup.plan.rules.overlap.value_or(spec.threads)),
          kGiB + (checkpoint ? 2 * state_bytes(checkpoint->signature.parameters, spec) : 0)};
}

}  // namespace

const Contender& RacedCase::contender(const std::string& name) const {
  const auto found = std::ranges::find(setup.plan.contenders, name, &Contender::name);
  if (found == setup.plan.contenders.end())
    throw Failure(Status::setup_failed, "the run's plan has no {}", name);
  return *found;
}

const WorkerSpec& RacedCase::worker(const std::string& name) const {
  const auto index = static_cast<std::size_t>(&contender(name) - setup.plan.contenders.data());
  const WorkerOrFailure& provided = prepared.worker(outcome.spec, index);
  if (const auto* failure = std::get_if<Failure>(&provided)) throw Failure(*failure);
  return std::get<WorkerSpec>(provided);
}

const WorkerSpec* RacedCase::reference() const {
  if (!prepared.reference || !prepared.checkpoint ||
      prepared.checkpoint->reference_stack != Catalogue::kReference) {
    return nullptr;
  }
  return std::get_if<WorkerSpec>(&*prepared.reference);
}

Launches::Launches(const RacedCase& raced, const Case& spec)
    : spec_(spec),
      scratch_(raced.setup.paths.scratch),
      pool_(raced.setup.launcher, raced.setup.host_memory, raced.setup.plan.timeout,
            raced.setup.progress),
      starts_(pool_, limits_for(raced, spec), raced.setup.progress),
      resources_{pool_, raced.topology.cpus_for(spec.threads), std::nullopt, scratch_.folder()},
      pythons_(raced.setup) {
  resources_.starts = &starts_;
  const PreparedModel& prepared = raced.prepared;
  work_ = prepared.workload(raced.outcome.spec)
              .start_case({spec_, prepared.checkpoint, raced.setup, pythons_, {.is_wanted = false}},
                          resources_);
  const auto& results = raced.outcome.results;
  const auto ran = std::ranges::find(results, Status::ok, &Result::status);
  const WorkerSpec& tester = raced.worker((ran == results.end() ? results.front() : *ran).name);
  if (const auto failure = work_->write_inputs(tester)) throw Failure(*failure);
}

std::unique_ptr<ProcessRunner> Launches::runner(const std::string& name, WorkerSpec worker,
                                                const Case& spec) {
  worker.profile_dir = folder() / fmt::format("launch-{}", ++launched_);
  worker.reusable = false;
  make_folder(*worker.profile_dir);
  return std::make_unique<ProcessRunner>(name, std::move(worker), spec, resources_);
}

std::unique_ptr<ProcessRunner> Launches::start_reference(const WorkerSpec& reference) {
  Case spec = spec_;
  spec.precision = Precision::fp32;
  spec.api = Api::low;
  auto started = runner(" reference", reference, spec);  // No contender's name starts with a space.
  started->start();
  return started;
}

void Launches::keep_first_batch() {
  const std::vector<Path> batches = work_->batches();
  if (batches.empty()) return;
  resources_.inputs = batches.front();
  resources_.pass_for = nullptr;
}

std::size_t Launches::batches_a_step() const {
  return std::max<std::size_t>(1, work_->batches().size());
}

double Launches::padding_share() {
  double padded = 0;
  double all = 0;
  for (const Path& batch : work_->batches()) {
    const std::vector<double> mask = read_output(batch, "attention_mask").value_or(Output()).values;
    padded += static_cast<double>(std::ranges::count(mask, 0));
    all += static_cast<double>(mask.size());
  }
  return all > 0 ? padded / all : 0;
}

}  // namespace mlrace
