#pragma once

#include <sys/types.h>

namespace mlrace {

/// Makes Ctrl-C (and SIGTERM, SIGHUP) a request to stop, and Ctrl-Z stop the running child too.
/// A second Ctrl-C ends the program at once.
void install_signal_handlers();

/// Throws Interrupted if the user has asked to stop.
void throw_if_interrupted();

/// Lets one more child be waited for after Ctrl-C, to undo what must not be left running.
void forget_interruption();

/// How often this process has been suspended and continued. A measurement during which the count
/// changed is void.
int suspension_count();

/// The process group that Ctrl-Z stops along with this process; 0 for none.
void set_foreground_group(pid_t group);
pid_t foreground_group();

}  // namespace mlrace
