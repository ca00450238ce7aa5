#include "process/keeper.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <span>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <fmt/core.h>

#include "machine/kernel_files.hpp"
#include "process/secrets.hpp"
#include "process/tree.hpp"
#include "support/files.hpp"

namespace mlrace {
namespace {

constexpr int kLifeline = kChannelDescriptor + 1;
constexpr int kCannotRun = 127;

// Leaves only these open: an inherited copy of a lock or of a sibling's lifeline would outlive its
// owner.
void arrange(KeeperDescriptors descriptors) {
  const auto out_of_the_way = [](int from) { return fcntl(from, F_DUPFD, kLifeline + 1); };
  const int output = out_of_the_way(descriptors.output);
  const int channel = out_of_the_way(descriptors.channel);
  const int lifeline = out_of_the_way(descriptors.lifeline);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(channel, kChannelDescriptor);
  dup3(lifeline, kLifeline, O_CLOEXEC);
  closefrom(kLifeline + 1);
}

void block_signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
}

void restore_signals() {
  for (int number = 1; number < SIGRTMIN; ++number) static_cast<void>(signal(number, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void hold_to(const std::vector<int>& cpus) {
  if (cpus.empty()) return;
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(static_cast<std::size_t>(cpu), &set);
  sched_setaffinity(0, sizeof set, &set);
}

[[noreturn]] void execute(Command command) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  restore_signals();
  hold_to(command.cpus);
  // If memory does run out, the kernel should take this process and not the user's editor.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const rlimit no_core{0, 0};  // Dumping gigabytes would stall the race.
  setrlimit(RLIMIT_CORE, &no_core);

  withhold_secrets(command);
  for (const auto& [name, value] : command.environment) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  std::vector<char*> arguments;
  for (std::string& argument : command.arguments) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());
  fmt::print(stderr, "cannot run {}: {}\n", arguments[0], last_system_error());
  _exit(kCannotRun);
}

// Both names that pkill can match: the short one, and the command line.
void rename_to(const char* name) {
  prctl(PR_SET_NAME, name);
  const std::span line(program_invocation_name, read_kernel_file("/proc/self/cmdline").size());
  std::ranges::fill(line, '\0');
  if (!line.empty()) std::string_view(name).copy(line.data(), line.size() - 1);
}

// Out of reach of signals meant for mlrace: by its terminal, its group or its name.
void detach_as(const char* name) {
  block_signals();
  setsid();
  rename_to(name);
}

void report(int value) { send(kLifeline, &value, sizeof value, MSG_NOSIGNAL); }

// The command's wait status; or that of a kill, once the lifeline has closed.
int wait_for(pid_t command) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  const int endings = signalfd(-1, &child_ended, 0);
  std::array<pollfd, 2> events{{{kLifeline, POLLIN, 0}, {endings, POLLIN, 0}}};
  while (true) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == command) return status;
    }
    if (poll(events.data(), events.size(), -1) < 0) continue;
    signalfd_siginfo ending{};
    if (events[0].revents != 0 || read(endings, &ending, sizeof ending) < 0) return SIGKILL;
  }
}

// Repeats until no child is left, since a process may fork while it is being killed.
void kill_descendants() {
  while (true) {
    ProcessTree tree(getpid());
    tree.refresh();
    tree.signal(SIGKILL);
    if (wait(nullptr) < 0) return;
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  }
}

}  // namespace

void become_janitor(const Path& folder, int lifeline, int lock) noexcept {
  detach_as("folder-janitor");
  const int nothing = open("/dev/null", O_WRONLY);
  arrange({.lifeline = lifeline, .output = nothing, .channel = lock});
  for (char ignored = 0; read(kLifeline, &ignored, 1) > 0;) {
  }
  // The workers are being killed just now, and may still add a file.
  constexpr int kTries = 50;
  std::error_code error;
  for (int tries = 0; tries < kTries; ++tries) {
    std::filesystem::remove_all(folder, error);
    if (!error) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  _exit(0);
}

void become_keeper(const Command& command, KeeperDescriptors descriptors) noexcept {
  detach_as("worker-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  arrange(descriptors);
  const pid_t child = fork();
  if (child == 0) execute(command);
  if (child < 0) _exit(kCannotRun);
  close(kChannelDescriptor);
  keep(child);
}

void keep(pid_t command) noexcept {
  block_signals();
  // Without this flag, every pause and resume of the command would wake the keeper.
  struct sigaction quiet{};
  quiet.sa_handler = SIG_DFL;
  quiet.sa_flags = SA_NOCLDSTOP;
  sigaction(SIGCHLD, &quiet, nullptr);

  setpgid(command, command);
  report(command);
  const int status = wait_for(command);
  kill_descendants();
  report(status);
  _exit(0);
}

}  // namespace mlrace
