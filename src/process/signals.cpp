#include "process/signals.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include <unistd.h>

#include "support/error.hpp"

namespace mlrace {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): all that a signal handler can reach.
std::atomic<bool> interrupted;
std::atomic<int> suspensions;
std::array<std::atomic<pid_t>, 128> running_groups;  // 0 marks a free place.
// NOLINTEND(*-avoid-non-const-global-variables)

void on_interrupt(int number) {
  constexpr int kInterruptedStatus = 130;
  if (interrupted.exchange(true) && number == SIGINT) _exit(kInterruptedStatus);
}

void signal_running_groups(int number) {
  for (const pid_t group : running_groups) {
    if (group != 0) kill(-group, number);
  }
}

void on_suspend(int /*number*/) {
  const int saved_errno = errno;
  signal_running_groups(SIGSTOP);
  kill(getpid(), SIGSTOP);
  signal_running_groups(SIGCONT);
  errno = saved_errno;
}

void replace_group(pid_t old_group, pid_t new_group) {
  auto* const place = std::find(running_groups.begin(), running_groups.end(), old_group);
  if (place != running_groups.end()) *place = new_group;
}

void on_continue(int /*number*/) { ++suspensions; }

void handle(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

bool is_ignored(int number) {
  struct sigaction current{};
  sigaction(number, nullptr, &current);
  return current.sa_handler == SIG_IGN;
}

}  // namespace

void install_signal_handlers() {
  handle(SIGINT, on_interrupt);
  handle(SIGTERM, on_interrupt);
  if (!is_ignored(SIGHUP)) handle(SIGHUP, on_interrupt);  // As it is under nohup.
  handle(SIGTSTP, on_suspend);
  handle(SIGCONT, on_continue);
  // A closed pipe or a file size limit must be an error to report, not a sudden death.
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
}

void throw_if_interrupted() {
  if (interrupted) throw Interrupted();
}

void forget_interruption() { interrupted = false; }

int suspension_count() { return suspensions; }

void add_running_group(pid_t group) { replace_group(0, group); }

void remove_running_group(pid_t group) { replace_group(group, 0); }

}  // namespace mlrace
