#include "race/worker_pool.hpp"

#include <algorithm>

#include "domain/failure.hpp"

namespace mlrace {

WorkerPool::WorkerPool(Launcher& launcher, Bytes memory_limit, Seconds timeout, Progress& progress)
    : launcher_(launcher), memory_limit_(memory_limit), timeout_(timeout), progress_(progress) {}

LiveWorker& WorkerPool::launch(const std::string& name, Launch launch) {
  launch.timeout = timeout_;
  end(name);
  if (!overlaps_) pause_running();
  LiveWorker& worker = workers_.emplace_front(
      name, launcher_.launch(launch),
      WaitOptions{timeout_, [this] { on_tick(); },
                  [this](std::string_view text) { progress_.child_output(text); }});
  worker.client.child().processes().refresh();
  return worker;
}

HeadStart WorkerPool::prepare(Launch launch) {
  if (!overlaps_) pause_running();
  launch.timeout = timeout_;
  return launcher_.prepare(launch);
}

bool WorkerPool::is_prepared(Launch launch) {
  launch.timeout = timeout_;
  return launcher_.is_prepared(launch);
}

LiveWorker& WorkerPool::activate(const std::string& name) {
  const auto found = std::ranges::find(workers_, name, &LiveWorker::name);
  if (found == workers_.end()) throw Failure(Status::crashed, "the worker is gone");
  if (found != workers_.begin()) {
    if (!overlaps_) pause_running();
    workers_.splice(workers_.begin(), workers_, found);
  }
  found->client.child().resume();
  return *found;
}

bool WorkerPool::is_alive(const std::string& name) const {
  return std::ranges::count(workers_, name, &LiveWorker::name) > 0;
}

void WorkerPool::end(const std::string& name) {
  workers_.remove_if([&](const LiveWorker& worker) { return worker.name == name; });
}

void WorkerPool::end_all_but(const Strings& names) {
  workers_.remove_if([&](const LiveWorker& worker) { return !contains(names, worker.name); });
}

std::vector<pid_t> WorkerPool::processes() {
  std::vector<pid_t> all;
  for (LiveWorker& worker : workers_) {
    ProcessTree& tree = worker.client.child().processes();
    if (overlaps_) tree.refresh();
    all.insert(all.end(), tree.members().begin(), tree.members().end());
  }
  return all;
}

void WorkerPool::check_memory() {
  workers_.front().client.child().processes().refresh();
  measure(/*thoroughly=*/true);
  enforce_limit();
  enforce_deadline();
}

void WorkerPool::pause_running() {
  if (!workers_.empty()) workers_.front().client.child().pause();
}

// This runs while a step is timed, so it looks for new processes only once a second.
void WorkerPool::on_tick() {
  constexpr unsigned kTicksBetweenSearches = 10;
  if (++ticks_ % kTicksBetweenSearches == 0) workers_.front().client.child().processes().refresh();
  measure(/*thoroughly=*/false);
  enforce_limit();
  enforce_deadline();
  progress_.tick();
}

void WorkerPool::measure(bool thoroughly) {
  LiveWorker& running = workers_.front();
  const ProcessTree& processes = running.client.child().processes();
  MemoryUse use = processes.memory();
  if (processes.members().size() > 1 && (thoroughly || use.resident > memory_limit_)) {
    use.resident = processes.proportional_memory();
    use.peak = std::max(use.peak, use.resident);
  }
  use.peak = std::max(use.peak, running.memory.peak);  // That of a child may be gone with it.
  running.memory = use;
}

void WorkerPool::enforce_deadline() const {
  if (deadline_ && std::chrono::steady_clock::now() > *deadline_)
    throw Failure(Status::timeout, "--budget ran out");
}

void WorkerPool::enforce_limit() {
  // By its peak, so that a spike between two looks is caught too.
  const Bytes peak = workers_.front().memory.peak;
  if (peak > memory_limit_) {
    throw Failure(Status::out_of_memory, "it took {}, over the memory limit of {}",
                  format_bytes(peak), format_bytes(memory_limit_));
  }
  while (resident_memory() > memory_limit_ && workers_.size() > 1) workers_.pop_back();
  launcher_.fit_into(memory_limit_ - std::min(memory_limit_, resident_memory()));
}

Bytes WorkerPool::resident_memory() const {
  Bytes total = 0;
  for (const LiveWorker& worker : workers_) total += worker.memory.resident;
  return total;
}

}  // namespace mlrace
