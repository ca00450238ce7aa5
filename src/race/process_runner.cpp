#include "race/process_runner.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "domain/failure.hpp"
#include "machine/resources.hpp"
#include "process/signals.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// JAX and TensorFlow would take most of the card at once, and leave none for the other workers.
void confine_to(std::span<const Card> cards, Launch& launch) {
  Strings ids;
  for (const Card& card : cards) ids.push_back(card.uuid());
  launch.variables["CUDA_VISIBLE_DEVICES"] = join(ids, ",");
  launch.variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false";
  // The worker sets this limit under its older name, and JAX refuses to start with both.
  launch.variables["XLA_CLIENT_MEM_FRACTION"] = std::nullopt;
  launch.variables["TF_FORCE_GPU_ALLOW_GROWTH"] = "true";
}

}  // namespace

Path unused_file_in(const Path& folder) {
  static unsigned count = 0;
  return folder / fmt::format("outputs-{}.safetensors", ++count);
}

Seconds SystemClock::now() const { return std::chrono::steady_clock::now().time_since_epoch(); }

int SystemClock::suspensions() const { return suspension_count(); }

ProcessRunner::ProcessRunner(std::string name, WorkerSpec worker, Case spec,
                             const CaseResources& resources)
    : name_(std::move(name)),
      worker_(std::move(worker)),
      spec_(std::move(spec)),
      resources_(resources) {
  if (!resources.cards.empty()) meter_.emplace(resources.cards.front(), resources.pool.size() > 0);
}

void ProcessRunner::expect_start() {
  if (resources_.starts == nullptr || is_queued_ || is_running()) return;
  is_queued_ = true;
  resources_.starts->add(*this);
}

Runner::Start ProcessRunner::start() {
  if (is_queued_) resources_.starts->run();
  is_queued_ = false;
  if (const auto failure = std::exchange(held_failure_, std::nullopt)) throw Failure(*failure);
  if (stage_ != Stage::started || !resources_.pool.is_alive(name_)) {
    begin();
    while (advance()) {
    }
  }
  stage_ = Stage::running;
  return start_;
}

std::string_view ProcessRunner::activity() const {
  return stage_ == Stage::first_call ? "compiling" : "loading";
}

bool ProcessRunner::can_begin() {
  return resources_.pool.is_alive(name_) || resources_.pool.is_prepared(next_launch());
}

void ProcessRunner::begin() {
  start_ = {};
  has_scored_ = false;
  is_reused_ = can_reuse();
  if (is_reused_) {
    ask_to_prepare(resources_.pool.activate(name_));
  } else {
    launch();
  }
}

bool ProcessRunner::advance() {
  std::exchange(on_reply_, nullptr)();
  if (on_reply_) return true;
  stage_ = Stage::started;
  return false;
}

void ProcessRunner::note_overlap() {
  if (!resources_.pool.is_alive(name_)) return;
  if (stage_ == Stage::loading) resources_.pool.activate(name_).load_overlapped = true;
  (stage_ == Stage::first_call ? start_.first_call_overlapped : start_.load_overlapped) = true;
}

void ProcessRunner::ask_to_load(LiveWorker& live, const Stopwatch& stopwatch,
                                std::optional<Seconds> import_time) {
  on_reply_ = [this, &live, stopwatch, import_time, versions = live.client.load(worker_, spec_)] {
    live.versions = versions.get();
    if (const auto own_time = stopwatch.elapsed(); own_time && import_time)
      live.load_time = *import_time + *own_time;
    note_memory(live);
    live.memory_after_load = live.memory;
    ask_to_prepare(live);
  };
}

void ProcessRunner::ask_to_prepare(LiveWorker& live) {
  stage_ = Stage::preparing;
  if (meter_) meter_->before_request();
  on_reply_ = [this, &live, stopwatch = Stopwatch(clock_),
               shapes = live.client.prepare(spec_, inputs(), batches())] {
    const Shapes fed = shapes.get();
    const auto prepare_time = stopwatch.elapsed();
    note_memory(live);
    check_shapes(fed);
    start_.versions = live.versions;
    start_.load_overlapped = start_.load_overlapped || live.load_overlapped;
    if (live.load_time && prepare_time) start_.load_time = *live.load_time + *prepare_time;
    // A call that only computes would fight the others for the cores. On a GPU, every framework
    // picks its kernels by timing them.
    if (is_queued_ && worker_.first_calls.compiles && !worker_.first_calls.are_alone &&
        !spec_.on_gpu())
      ask_for_first_call(live);
  };
}

std::vector<Path> ProcessRunner::batches() const {
  return resources_.pass_for ? resources_.pass_for(needs_buckets()).batches : std::vector<Path>();
}

std::optional<Path> ProcessRunner::inputs() const {
  return resources_.pass_for ? batches().front() : resources_.inputs;
}

void ProcessRunner::ask_for_first_call(LiveWorker& live) {
  stage_ = Stage::first_call;
  on_reply_ = [this, &live, stopwatch = Stopwatch(clock_), calls = live.client.step(1)] {
    start_.first_call = calls.get().front();
    if (!stopwatch.elapsed()) start_.load_time.reset();
    note_memory(live);
  };
}

// A case's peak memory must not inherit another's, so a worker stays only if it gives back what its
// last case took, and its peak can be reset. One that has trained no longer holds the checkpoint.
bool ProcessRunner::can_reuse() {
  constexpr double kLeftoverShare = 0.1;
  constexpr Bytes kSmallLeftover = 16 * kMiB;
  if (!worker_.reusable || traits_of(spec_.task).changes_weights ||
      !resources_.pool.is_alive(name_))
    return false;
  try {
    LiveWorker& live = resources_.pool.activate(name_);
    live.client.release();
    live.memory = {};
    const ProcessTree& processes = live.client.child().processes();
    const auto is_small = [&](Bytes now, Bytes before, Bytes whole) {
      const auto share = static_cast<Bytes>(kLeftoverShare * static_cast<double>(whole));
      return now <= before + std::max(share, kSmallLeftover);
    };

    const Bytes heap = processes.memory().anonymous;
    Bytes heap_before = live.memory_after_load.anonymous;
    if (meter_) {
      // What its first case left on the card is no more than a case of that size needs.
      const Bytes on_card = held_by(processes.members(), resources_.cards.front());
      const LiveWorker::AtRest rest = live.at_rest.value_or(LiveWorker::AtRest{heap, on_card});
      live.at_rest = rest;
      heap_before = rest.heap;
      if (spec_.tokens() < live.first_tokens || !is_small(on_card, rest.on_card, rest.on_card))
        return false;
    }
    return is_small(heap, heap_before, live.memory_after_load.peak) &&
           processes.reset_peak_memory();
  } catch (const Failure&) {
    return false;  // The fault belongs to the last case, not to this one.
  }
}

Launch ProcessRunner::next_launch() const {
  Launch launch = launch_of(worker_, spec_);
  std::vector<int>& cpus = launch.command.cpus = resources_.cpus;
  cpus.resize(std::min(cpus.size(), static_cast<std::size_t>(spec_.threads)));
  for (const char* pool : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    launch.variables[pool] = std::to_string(spec_.threads);
  }
  // AOTInductor unpacks its weights there, and a worker is ended before it can tidy up.
  if (worker_.runtime) launch.variables["TMPDIR"] = resources_.scratch;
  if (meter_) confine_to(resources_.cards.first(static_cast<std::size_t>(spec_.replicas)), launch);
  while (timed_series_.contains(launch.series)) ++launch.series;
  return launch;
}

void ProcessRunner::launch() {
  stop();
  const Launch launch = next_launch();
  const HeadStart head_start = resources_.pool.prepare(launch);
  if (meter_) {
    meter_->begin_launch();
    meter_->before_request();
  }

  stage_ = Stage::loading;
  const Stopwatch stopwatch(clock_);
  LiveWorker& live = resources_.pool.launch(name_, launch);
  live.series = launch.series;
  live.first_tokens = spec_.tokens();
  live.load_overlapped = head_start.overlapped;
  // After its greeting.
  on_reply_ = [this, &live, stopwatch, head_start] {
    ask_to_load(live, stopwatch, head_start.time);
  };
}

void ProcessRunner::check_shapes(const Shapes& fed) const {
  const std::optional<Path> file = inputs();
  if (!file) return;
  const TensorFile inputs(*file);
  if (fed.empty() && !inputs.tensors().empty()) {
    throw Failure(Status::wrong_output, "it fed the model none of the inputs");
  }
  for (const auto& [name, shape] : fed) {
    const auto given = inputs.tensors().find(name);
    if (given != inputs.tensors().end() && given->second.shape != shape) {
      throw Failure(Status::wrong_output, "it ran {} as {}, where {} was asked for", name,
                    format_shape(shape), format_shape(given->second.shape));
    }
  }
}

// Loading is part of every case's peak, whether or not this case had to load.
void ProcessRunner::note_memory(LiveWorker& live) {
  resources_.pool.check_memory();
  if (has_scored_) return;
  const Bytes peak = std::max(live.memory.peak, live.memory_after_load.peak);
  if (peak > peak_.value_or(0)) peak_ = peak;
  if (meter_) {
    meter_->after_request(live.client.child().processes().members(), resources_.pool.processes());
  }
}

std::optional<double> ProcessRunner::energy() const {
  return meter_ ? meter_->energy() : std::nullopt;
}

bool ProcessRunner::clear_gpu() {
  stop();
  if (!meter_ || (resources_.pool.size() == 0 && !std::exchange(is_reused_, false))) return false;
  resources_.pool.end_all();
  return true;
}

void ProcessRunner::stop() {
  stage_ = Stage::stopped;
  resources_.pool.end(name_);
}

bool ProcessRunner::is_running() const {
  return stage_ == Stage::running && resources_.pool.is_alive(name_);
}

Runner::Calls ProcessRunner::call(int count) {
  LiveWorker& live = resources_.pool.activate(name_);
  const ProcessTree& processes = live.client.child().processes();
  const auto foreign_cpu = [&] {
    const Seconds own(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    return busy_time(resources_.cpus) - processes.cpu_time() - own;
  };
  if (meter_) meter_->before_request();
  const Seconds before = foreign_cpu();
  Calls made{live.client.step(count).get()};
  made.foreign_cpu = foreign_cpu() - before;
  if (meter_) meter_->after_calls();
  note_memory(live);
  return made;
}

std::optional<Path> ProcessRunner::outputs() {
  Path file = unused_file_in(resources_.scratch);
  if (!resources_.pool.activate(name_).client.write_outputs(file)) return std::nullopt;
  try {
    if (resources_.pass_for) {
      resources_.pass_for(needs_buckets()).strip_padding(file);
    } else if (resources_.rewrite_outputs) {
      resources_.rewrite_outputs(file);
    }
  } catch (const Error& error) {
    throw Failure(Status::wrong_output, "{}", error.what());
  }
  return file;
}

void ProcessRunner::infer(const Path& inputs, const Path& outputs) {
  LiveWorker& live = resources_.pool.activate(name_);
  if (meter_) meter_->before_request();
  live.client.infer(inputs, outputs);
  note_memory(live);
}

void ProcessRunner::score(const Path& inputs, std::size_t kept, const Path& outputs) {
  has_scored_ = true;
  resources_.pool.activate(name_).client.score(inputs, kept, outputs);
  resources_.pool.check_memory();
}

Settings ProcessRunner::seal() {
  LiveWorker& live = resources_.pool.activate(name_);
  timed_series_.insert(live.series);
  Settings effective = live.client.seal();
  effective.insert(worker_.graph.settings.begin(), worker_.graph.settings.end());
  const auto replicas = setting_of(effective, setting::kReplicasUsed).value_or(spec_.replicas);
  if (replicas != spec_.replicas) {
    throw Failure(Status::unsupported, "it ran {} of the {} replicas", replicas, spec_.replicas);
  }
  return effective;
}

}  // namespace mlrace
