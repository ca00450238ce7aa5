#pragma once

#include <cstdint>
#include <vector>

#include <sys/types.h>

#include "support/units.hpp"

namespace mlrace {

/// What a tree of processes holds in memory.
struct MemoryUse {
  Bytes resident = 0;
  Bytes anonymous = 0;  ///< The resident part that no file backs: the heap, in effect.
  Bytes peak = 0;       ///< The highest that any one of the processes has reached.
};

/// All the descendants of one process, whatever groups or sessions they have moved to.
class ProcessTree {
 public:
  explicit ProcessTree(pid_t root) : root_(root) {}

  /// Finds the members anew. It costs next to nothing unless some process has started since.
  void refresh();

  [[nodiscard]] const std::vector<pid_t>& members() const { return members_; }

  void signal(int number) const;
  /// Whether every thread of every member has stopped or ended.
  [[nodiscard]] bool is_stopped() const;

  /// Quick, but it counts a page once for each member that shares it.
  [[nodiscard]] MemoryUse memory() const;
  /// What is resident, with shared pages counted once. It takes milliseconds a gigabyte.
  [[nodiscard]] Bytes proportional_memory() const;
  /// Starts the peak again from what is resident now. False where the kernel does not allow it.
  [[nodiscard]] bool reset_peak_memory() const;
  /// CPU time of the members, and of the children that they have reaped.
  [[nodiscard]] Seconds cpu_time() const;

 private:
  pid_t root_;
  std::vector<pid_t> members_;
  std::uint64_t newest_pid_ = 0;
};

}  // namespace mlrace
