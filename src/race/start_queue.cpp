#include "race/start_queue.hpp"

#include <algorithm>

#include "process/signals.hpp"
#include "race/process_runner.hpp"
#include "race/stopwatch.hpp"

namespace mlrace {

void StartQueue::run() {
  if (queued_.size() > 1 && limits_.at_once > 1) {
    pool_.pause_running();
    pool_.allow_overlap(true);
    for (admit(); !underway_.empty(); admit()) {
      std::erase_if(underway_, [this](Underway& one) { return has_ended(one); });
      wait();
    }
    pool_.allow_overlap(false);
  }
  queued_.clear();
}

bool StartQueue::has_room() const {
  const Bytes needed = (underway_.size() + 1) * limits_.memory_each;
  return underway_.size() < limits_.at_once &&
         pool_.resident_memory() + needed <= pool_.memory_limit();
}

void StartQueue::admit() {
  for (; !queued_.empty() && has_room(); queued_.pop_front()) {
    StagedStart& start = *queued_.front();
    try {
      start.begin();
      underway_.push_back({&start});
    } catch (const Failure& failure) {
      give_up(start, failure);
    }
  }
  if (underway_.size() < 2) return;
  for (const Underway& one : underway_) one.start->note_overlap();
}

void StartQueue::wait() {
  throw_if_interrupted();
  if (underway_.empty() || (!queued_.empty() && has_room())) return;
  Strings names;
  std::vector<Child*> children;
  for (const Underway& one : underway_) {
    const std::string& name = one.start->worker_name();
    names.emplace_back(trim(name));
    if (pool_.is_alive(name)) children.push_back(&pool_.activate(name).client.child());
  }
  progress_.detail("starting " + enumerate(names));
  const SystemClock clock;
  const Stopwatch stopwatch(clock);
  Child::await_any(children);
  // They share the cores, so each is charged only its share towards the timeout.
  const Seconds share =
      stopwatch.elapsed().value_or(Seconds(0)) / static_cast<double>(underway_.size());
  for (Underway& one : underway_) one.waited += share;
}

bool StartQueue::has_ended(Underway& one) {
  const std::string& name = one.start->worker_name();
  try {
    if (!pool_.is_alive(name)) throw Failure(Status::out_of_memory, "it made room for another");
    LiveWorker& live = pool_.activate(name);
    pool_.check_memory();
    limits_.memory_each = std::max(limits_.memory_each, live.memory.peak);
    for (; live.client.has_replied(); one.waited = {}) {
      if (one.start->advance()) continue;
      pool_.pause_running();
      return true;
    }
    if (one.waited >= pool_.timeout()) throw timeout_after(pool_.timeout());
    return false;
  } catch (const Failure& failure) {
    give_up(*one.start, failure);
    return true;
  }
}

void StartQueue::give_up(StagedStart& start, const Failure& failure) {
  pool_.end(start.worker_name());
  if (failure.status() != Status::out_of_memory) {
    start.hold(failure);
    return;
  }
  // The others may be to blame, so it gets another try, and from now on all start alone.
  limits_.at_once = 0;
}

}  // namespace mlrace
