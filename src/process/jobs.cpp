#include "process/jobs.hpp"

#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "process/signals.hpp"

namespace mlrace {
namespace {

// What this thread holds while it is awake; null unless it is a job that may hand over.
thread_local std::mutex* held_turn = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

void run_side_by_side(std::span<const std::function<void()>> jobs) {
  if (jobs.size() == 1) {
    jobs.front()();
    return;
  }
  std::mutex turn;
  std::exception_ptr first_fault;
  std::vector<std::jthread> threads;
  for (const auto& job : jobs) {
    threads.emplace_back([&] {
      const std::scoped_lock awake(turn);
      held_turn = &turn;
      try {
        if (!first_fault) job();
      } catch (...) {
        if (!first_fault) first_fault = std::current_exception();
      }
    });
  }
  threads.clear();
  if (first_fault) std::rethrow_exception(first_fault);
}

bool is_side_by_side() { return held_turn != nullptr; }

Sleep::Sleep() {
  if (held_turn != nullptr) held_turn->unlock();
}

Sleep::~Sleep() {
  if (held_turn != nullptr) held_turn->lock();
}

KeepTurn::KeepTurn() : turn_(std::exchange(held_turn, nullptr)) {}

KeepTurn::~KeepTurn() { held_turn = turn_; }

void sleep_until(const std::function<bool()>& condition) {
  while (!condition()) {
    throw_if_interrupted();
    const Sleep asleep;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

Claim::Claim(Claims& claims, std::string name) : claims_(claims), name_(std::move(name)) {
  sleep_until([this] { return claims_.insert(name_).second; });
}

}  // namespace mlrace
