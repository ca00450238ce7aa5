#pragma once

#include <sys/types.h>

namespace mlrace {

/// Makes Ctrl-C (and SIGTERM, SIGHUP) a request to stop, and Ctrl-Z stop the running children too.
/// A second Ctrl-C ends the program at once.
void install_signal_handlers();

/// Throws Interrupted if the user has asked to stop.
void throw_if_interrupted();

/// Lets one more child be waited for after Ctrl-C, to undo what must not be left running.
void forget_interruption();

/// How often this process has been suspended and continued. A measurement during which the count
/// changed is void.
int suspension_count();

/// Ctrl-Z stops this process group along with this process, until it is removed.
void add_running_group(pid_t group);
void remove_running_group(pid_t group);

}  // namespace mlrace
