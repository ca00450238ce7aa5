#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <poll.h>

#include "domain/case.hpp"
#include "domain/failure.hpp"
#include "process/command.hpp"
#include "process/descriptor.hpp"
#include "process/keeper.hpp"
#include "process/tree.hpp"
#include "support/units.hpp"

namespace mlrace {

/// How a child ended.
struct Exit {
  int code = 0;
  int signal = 0;

  [[nodiscard]] bool succeeded() const { return code == 0 && signal == 0; }
  /// "exited with status 3", "was killed by SIGKILL".
  [[nodiscard]] std::string describe() const;
};

/// How to wait for a child.
struct WaitOptions {
  std::optional<Seconds> timeout;  ///< Time during which mlrace was suspended does not count.
  std::function<void()> on_tick;   ///< Called ten times a second; it may throw.
  std::function<void(std::string_view)> on_output;
};

/// The failure of a child that has taken too long.
Failure timeout_after(Seconds limit);

/// A running command, and every process that it starts. None of them outlives this object, or this
/// process. It forks without an exec, so no other thread may be awake meanwhile.
class Child {
 public:
  /// Throws Failure.
  explicit Child(const Command& command);
  /// For a process that another one starts. `start_keeper` gives the id of its keeper.
  explicit Child(const std::function<pid_t(KeeperDescriptors)>& start_keeper);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Queues `line` for the child's socket. It is sent during the next wait.
  void send_line(std::string_view line);
  /// Sends `line` at once, with copies of these open files. Nothing may be queued.
  void send_line(std::string_view line, KeeperDescriptors files);

  // The waits throw Interrupted on Ctrl-C, and Failure on a timeout or an endless line.

  /// The next line from the child's socket, or nothing if the child has ended.
  std::optional<std::string> read_line(const WaitOptions& waiting);
  Exit wait(const WaitOptions& waiting);

  /// Whether `read_line` would return at once. It does not wait.
  bool has_line(const WaitOptions& waiting);
  /// Sleeps until one of the children has something to read, or for a tenth of a second.
  static void await_any(std::span<Child* const> children);

  /// Returns once every thread of every process has stopped.
  void pause();
  void resume();

  /// The end of what it has written to standard output and error.
  [[nodiscard]] const std::string& output_tail() const { return output_tail_; }
  [[nodiscard]] ProcessTree& processes() { return processes_; }

 private:
  struct Spawned;
  static Spawned spawn(const std::function<pid_t(KeeperDescriptors)>& start_keeper);
  explicit Child(Spawned spawned);

  void wait_until(const std::function<bool()>& done, const WaitOptions& waiting);
  [[nodiscard]] std::array<pollfd, 3> awaited_events() const;
  void serve_events(Seconds at_most, const WaitOptions& waiting);
  void write_channel();
  void read_channel();
  void read_output(const WaitOptions& waiting);
  void read_exit(const WaitOptions& waiting);

  pid_t keeper_;
  pid_t group_;
  Descriptor lifeline_;
  Descriptor output_;
  Descriptor channel_;
  ProcessTree processes_;
  bool paused_ = false;
  std::string outgoing_;
  std::string incoming_;
  std::string output_tail_;
  std::optional<Exit> exit_;
};

}  // namespace mlrace
