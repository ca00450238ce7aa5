#include "race/start_queue.hpp"

#include <algorithm>
#include <map>

#include "process/signals.hpp"
#include "race/process_runner.hpp"
#include "race/stopwatch.hpp"

namespace mlrace {

void StartQueue::run() {
  if (queued_.size() > 1 && limits_.imports_at_once) {
    pool_.pause_running();
    for (StagedStart* start : queued_) start->can_begin();
  }

  if (queued_.size() > 1 && limits_.at_once > 1) {
    pool_.allow_overlap(true);
    while (admit()) {
      if (std::erase_if(underway_, [this](Underway& one) { return has_ended(one); }) == 0) wait();
    }
    pool_.allow_overlap(false);
  }
  queued_.clear();
  pool_.launcher().finish();
}

bool StartQueue::has_room() const {
  const Bytes needed = (underway_.size() + 1) * limits_.memory_each;
  return underway_.size() + pool_.launcher().at_work().size() < limits_.at_once &&
         pool_.resident_memory() + needed <= pool_.memory_limit();
}

// False once none is under way, or waiting for an import.
bool StartQueue::admit() {
  bool is_importing = false;
  std::erase_if(queued_, [&](StagedStart* start) {
    const bool can_begin = start->can_begin();
    is_importing = is_importing || !can_begin;
    if (!can_begin || !has_room()) return false;
    try {
      start->begin();
      underway_.push_back({start});
    } catch (const Failure& failure) {
      give_up(*start, failure);
    }
    return true;
  });

  if (underway_.size() > 1 || is_importing) {
    for (const Underway& one : underway_) one.start->note_overlap();
  }
  return !underway_.empty() || is_importing;
}

void StartQueue::wait() {
  throw_if_interrupted();
  std::vector<Child*> children = pool_.launcher().at_work();
  std::map<std::string_view, Strings> names_by_activity;
  if (!children.empty()) names_by_activity["importing"] = {"frameworks"};
  for (const Underway& one : underway_) {
    const std::string& name = one.start->worker_name();
    names_by_activity[one.start->activity()].emplace_back(trim(name));
    if (pool_.is_alive(name)) children.push_back(&pool_.activate(name).client.child());
  }

  Strings activities;
  for (const auto& [activity, names] : names_by_activity)
    activities.push_back(fmt::format("{} {}", activity, enumerate(names)));
  progress_.detail(join(activities, "; "));

  const SystemClock clock;
  const Stopwatch stopwatch(clock);
  Child::await_any(children);
  // They share the cores, so each is charged only its share towards the timeout.
  const Seconds share = stopwatch.elapsed().value_or(Seconds(0)) /
                        static_cast<double>(std::max<std::size_t>(1, children.size()));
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
