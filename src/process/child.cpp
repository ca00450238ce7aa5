#include "process/child.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "domain/failure.hpp"
#include "process/jobs.hpp"
#include "process/keeper.hpp"
#include "process/signals.hpp"
#include "support/files.hpp"

namespace mlrace {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Seconds kTick{0.1};
constexpr Bytes kLongestLine = 16 * kMiB;
constexpr Bytes kOutputKept = 8 * kKiB;

struct Ends {
  Descriptor ours;
  Descriptor theirs;
};

[[noreturn]] void fail_to_start() {
  throw Failure(Status::setup_failed, "cannot start a process: {}", last_system_error());
}

Ends make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start();
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Ends make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::optional<int> receive_int(const Descriptor& socket) {
  int value = 0;
  if (recv(socket.get(), &value, sizeof value, MSG_WAITALL) != sizeof value) return std::nullopt;
  return value;
}

// Appends what can be read to `text`, and closes the descriptor at its end.
void read_some(Descriptor& from, std::string& text) {
  static std::array<char, 64 * kKiB> chunk;
  const ssize_t size = read(from.get(), chunk.data(), chunk.size());
  if (size > 0) {
    text.append(chunk.data(), static_cast<std::size_t>(size));
  } else {
    from.reset();
  }
}

bool poll_for(std::span<pollfd> events, Seconds at_most) {
  std::optional<Sleep> asleep;
  if (at_most > Seconds(0)) asleep.emplace();
  return poll(events.data(), events.size(), static_cast<int>(std::ceil(to_ms(at_most)))) > 0;
}

bool is_readable(const Descriptor& descriptor) {
  pollfd event{descriptor.get(), POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

}  // namespace

std::string Exit::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  if (const char* name = sigabbrev_np(signal)) return fmt::format("was killed by SIG{}", name);
  return fmt::format("was killed by signal {}", signal);
}

Failure timeout_after(Seconds limit) {
  return {Status::timeout, "no answer within {}; raise --timeout if it needs longer",
          format_duration(limit)};
}

struct Child::Spawned {
  pid_t keeper;
  pid_t group;
  Descriptor lifeline;
  Descriptor output;
  Descriptor channel;
};

Child::Spawned Child::spawn(const std::function<pid_t(KeeperDescriptors)>& start_keeper) {
  Ends lifeline = make_socket_pair();
  Ends output = make_pipe();
  Ends channel = make_socket_pair();
  const pid_t keeper =
      start_keeper({lifeline.theirs.get(), output.theirs.get(), channel.theirs.get()});
  lifeline.theirs.reset();
  const auto group = receive_int(lifeline.ours);
  if (!group) {
    waitpid(keeper, nullptr, 0);
    throw Failure(Status::setup_failed, "cannot start a process; too many may be running");
  }
  return {keeper, *group, std::move(lifeline.ours), std::move(output.ours),
          std::move(channel.ours)};
}

Child::Child(const Command& command)
    : Child([&](KeeperDescriptors descriptors) {
        const pid_t keeper = fork();
        if (keeper < 0) fail_to_start();
        if (keeper == 0) become_keeper(command, descriptors);
        return keeper;
      }) {}

Child::Child(const std::function<pid_t(KeeperDescriptors)>& start_keeper)
    : Child(spawn(start_keeper)) {}

Child::Child(Spawned spawned)
    : keeper_(spawned.keeper),
      group_(spawned.group),
      lifeline_(std::move(spawned.lifeline)),
      output_(std::move(spawned.output)),
      channel_(std::move(spawned.channel)),
      processes_(keeper_) {
  add_running_group(group_);
}

Child::~Child() {
  remove_running_group(group_);
  // The keeper's end closes once it has killed them all. It need not be a child of this process.
  shutdown(lifeline_.get(), SHUT_WR);
  while (receive_int(lifeline_)) {
  }
  waitpid(keeper_, nullptr, 0);
}

void Child::send_line(std::string_view line) { outgoing_.append(line).push_back('\n'); }

void Child::send_line(std::string_view line, KeeperDescriptors files) {
  const std::array numbers{files.lifeline, files.output, files.channel};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof numbers)> control{};
  std::string text = std::string(line) + '\n';
  iovec part{text.data(), text.size()};
  msghdr message{};
  message.msg_iov = &part;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();

  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof numbers);
  std::memcpy(CMSG_DATA(header), numbers.data(), sizeof numbers);
  sendmsg(channel_.get(), &message, MSG_NOSIGNAL);  // If the child is gone, its exit will say why.
}

std::optional<std::string> Child::read_line(const WaitOptions& waiting) {
  std::size_t end = std::string::npos;
  std::size_t searched = 0;
  const auto has_line_or_ended = [&] {
    end = incoming_.find('\n', searched);
    searched = incoming_.size();
    return end != std::string::npos || exit_.has_value();
  };
  wait_until(has_line_or_ended, waiting);
  if (end == std::string::npos) return std::nullopt;
  std::string line = incoming_.substr(0, end);
  incoming_.erase(0, end + 1);
  return line;
}

bool Child::has_line(const WaitOptions& waiting) {
  if (!exit_) serve_events(Seconds(0), waiting);
  return exit_ || incoming_.find('\n') != std::string::npos;
}

void Child::await_any(std::span<Child* const> children) {
  std::vector<pollfd> events;
  for (const Child* child : children) {
    std::ranges::copy(child->awaited_events(), std::back_inserter(events));
  }
  poll_for(events, kTick);
}

Exit Child::wait(const WaitOptions& waiting) {
  wait_until([this] { return exit_.has_value(); }, waiting);
  return exit_.value_or(Exit{});
}

void Child::pause() {
  constexpr Seconds kPatience{5};  // A process in uninterruptible sleep uses no CPU either.
  if (paused_ || exit_) return;
  paused_ = true;
  remove_running_group(group_);
  const auto start = SteadyClock::now();
  kill(-group_, SIGSTOP);
  while (SteadyClock::now() - start < kPatience) {
    processes_.refresh();
    processes_.signal(SIGSTOP);
    if (processes_.is_stopped()) return;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

void Child::resume() {
  if (exit_ || !std::exchange(paused_, false)) return;
  add_running_group(group_);
  kill(-group_, SIGCONT);
  processes_.signal(SIGCONT);
}

void Child::wait_until(const std::function<bool()>& done, const WaitOptions& waiting) {
  Seconds waited{0};
  Seconds next_tick = kTick;
  auto then = SteadyClock::now();
  int suspensions = suspension_count();
  while (!done()) {
    throw_if_interrupted();
    if (waiting.timeout && waited >= *waiting.timeout) throw timeout_after(*waiting.timeout);
    if (waited >= next_tick) {
      next_tick = waited + kTick;
      if (waiting.on_tick) waiting.on_tick();
    }
    serve_events(next_tick - waited, waiting);
    const auto now = SteadyClock::now();
    const int seen = std::exchange(suspensions, suspension_count());
    if (seen == suspensions) waited += now - then;
    then = now;
  }
}

std::array<pollfd, 3> Child::awaited_events() const {
  const auto channel_events = static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT);
  return {{{channel_.get(), channel_events, 0},
           {output_.get(), POLLIN, 0},
           {lifeline_.get(), POLLIN, 0}}};
}

void Child::serve_events(Seconds at_most, const WaitOptions& waiting) {
  write_channel();
  auto events = awaited_events();
  if (!poll_for(events, at_most)) return;
  if ((events[0].revents & ~POLLOUT) != 0) read_channel();
  if (events[1].revents != 0) read_output(waiting);
  if (events[2].revents != 0) read_exit(waiting);
}

void Child::write_channel() {
  if (outgoing_.empty()) return;
  const ssize_t sent =
      send(channel_.get(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) {
    outgoing_.erase(0, static_cast<std::size_t>(sent));
  } else if (errno != EAGAIN) {
    outgoing_.clear();  // The child is gone, and its exit will say why.
  }
}

void Child::read_channel() {
  read_some(channel_, incoming_);
  if (incoming_.size() > kLongestLine) {
    throw Failure(Status::crashed, "the worker sent a message of more than {}",
                  format_bytes(kLongestLine));
  }
}

void Child::read_output(const WaitOptions& waiting) {
  const std::size_t known = output_tail_.size();
  read_some(output_, output_tail_);
  if (waiting.on_output) waiting.on_output(std::string_view(output_tail_).substr(known));
  output_tail_.erase(0, output_tail_.size() - std::min(output_tail_.size(), kOutputKept));
}

void Child::read_exit(const WaitOptions& waiting) {
  const int status = receive_int(lifeline_).value_or(SIGKILL);
  // All writers are dead by now, so what is left to read is finite.
  while (is_readable(output_)) read_output(waiting);
  while (is_readable(channel_)) read_channel();
  exit_ = WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
}

}  // namespace mlrace
