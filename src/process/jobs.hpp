#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <span>
#include <string>

namespace mlrace {

/// Runs jobs that spend their time waiting for child processes, and then throws what the first of
/// them threw. Each has a thread, but only one thread is awake at a time, and it hands over only
/// within a `Sleep`. So jobs may share data and may fork, as a single thread can.
void run_side_by_side(std::span<const std::function<void()>> jobs);

/// Whether the caller is such a job.
bool is_side_by_side();

/// While it exists, the other jobs run, and this one may touch nothing that it shares with them.
class Sleep {
 public:
  Sleep();
  Sleep(const Sleep&) = delete;
  Sleep& operator=(const Sleep&) = delete;
  ~Sleep();
};

/// While it exists, a `Sleep` lets no other job run.
class KeepTurn {
 public:
  KeepTurn();
  KeepTurn(const KeepTurn&) = delete;
  KeepTurn& operator=(const KeepTurn&) = delete;
  ~KeepTurn();

 private:
  std::mutex* turn_;
};

/// Lets the other jobs run until `condition` holds. Throws Interrupted.
void sleep_until(const std::function<bool()>& condition);

using Claims = std::set<std::string>;

/// Keeps two jobs from doing the same: it waits until no other has a claim by this name.
class Claim {
 public:
  /// Throws Interrupted.
  Claim(Claims& claims, std::string name);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { claims_.erase(name_); }

 private:
  Claims& claims_;
  std::string name_;
};

}  // namespace mlrace
