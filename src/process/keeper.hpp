#pragma once

#include <sys/types.h>

#include "process/command.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The open files that a keeper is given.
struct KeeperDescriptors {
  int lifeline = -1;  ///< A socket to mlrace.
  int output = -1;    ///< Becomes the command's standard output and error.
  int channel = -1;   ///< Becomes the command's kChannelDescriptor.
};

/// Turns a freshly forked process into the keeper of `command`.
///
/// A parent-death signal does not reach grandchildren, and nothing runs in a process that gets
/// SIGKILL. So each command runs below a keeper, which adopts its orphans and kills them all when
/// the command ends or the lifeline closes, however mlrace died.
///
/// The keeper sends two ints down the lifeline: the command's pid, and later its wait status.
[[noreturn]] void become_keeper(const Command& command, KeeperDescriptors descriptors) noexcept;

/// The keeper's work once its `command` runs. A process that is no fork of mlrace has it done by
/// the program `worker-keeper`. It must be a subreaper, with the lifeline after kChannelDescriptor.
[[noreturn]] void keep(pid_t command) noexcept;

/// Turns a freshly forked process into one that removes `folder` once the lifeline closes, however
/// mlrace died. Until then it holds the open file `lock`.
[[noreturn]] void become_janitor(const Path& folder, int lifeline, int lock) noexcept;

}  // namespace mlrace
