#pragma once

#include <barrier>
#include <exception>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace mlrace::worker {

/// Threads that each do their share of one job at a time. They last from job to job, since a
/// runtime sets up memory for each new thread that calls it.
class ThreadTeam {
 public:
  /// The caller of `run` is one of the `size`.
  explicit ThreadTeam(std::size_t size)
      : meeting_(static_cast<std::ptrdiff_t>(size)), errors_(size) {
    for (std::size_t member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] {
        for (meeting_.arrive_and_wait(); job_; meeting_.arrive_and_wait()) do_share(member);
      });
    }
  }
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam() {
    job_ = nullptr;
    meeting_.arrive_and_wait();
  }

  /// Calls `job` with each member's number, and waits for all. It throws what any of them threw.
  void run(std::function<void(std::size_t)> job) {
    job_ = std::move(job);
    meeting_.arrive_and_wait();
    do_share(0);
    for (const std::exception_ptr& error : errors_) {
      if (error) std::rethrow_exception(error);
    }
  }

 private:
  void do_share(std::size_t member) {
    errors_[member] = nullptr;
    try {
      job_(member);
    } catch (...) {
      errors_[member] = std::current_exception();
    }
    meeting_.arrive_and_wait();
  }

  std::barrier<> meeting_;
  std::function<void(std::size_t)> job_;
  std::vector<std::exception_ptr> errors_;
  std::vector<std::jthread> threads_;
};

}  // namespace mlrace::worker
