#include "report/console.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/core.h>

#include "support/paths.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::size_t kUsualWidth = 80;
// Seldom, because drawing takes time from the step that is being timed.
constexpr std::chrono::milliseconds kRedrawEvery{400};
// In a pipe. A log that is silent for longer looks like a hang, to people and to CI services.
constexpr std::chrono::seconds kLongestSilence{20};

}  // namespace

Terminal terminal_at(int descriptor) {
  if (isatty(descriptor) == 0 || environment_variable("TERM") == "dumb") return {};
  winsize size{};
  const bool knows_size = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return {!environment_variable("NO_COLOR"), knows_size ? size.ws_col : kUsualWidth};
}

Console::Console(bool verbose)
    : verbose_(verbose), live_(!verbose && terminal_at(STDERR_FILENO).width) {}

void Console::stage(std::string_view activity) {
  activity_ = printable(activity);
  state_.clear();
  left_.reset();
  began_ = Clock::now();
  if (live_) {
    draw();
  } else {
    print_line(activity_);
  }
}

void Console::detail(std::string_view state) {
  state_ = printable(state);
  tick();
}

void Console::tick() {
  const auto now = Clock::now();
  if (live_) {
    if (now - drawn_ >= kRedrawEvery) draw();
  } else if (now - printed_ >= kLongestSilence) {
    print_line(
        fmt::format("{}{} ({:.0f} s so far)", activity_, status(), Seconds(now - began_).count()));
  }
}

void Console::note(std::string_view message) {
  clear();
  print_line(printable(message));
}

void Console::print_line(const std::string& line) {
  std::cerr << line + '\n';
  printed_ = Clock::now();
}

void Console::child_output(std::string_view text) {
  if (verbose_) std::cerr << text;
}

void Console::make_verbose() {
  verbose_ = true;
  live_ = false;
}

void Console::clear() {
  if (std::exchange(visible_, false)) std::cerr << kEraseLine;
}

std::string Console::status() const {
  std::string state = state_.empty() ? "" : ": " + state_;
  if (!left_) return state;
  return fmt::format("{}; about {} left", state,
                     format_duration(std::chrono::ceil<std::chrono::seconds>(*left_)));
}

void Console::draw() {
  constexpr std::string_view kSpinner = "|/-\\";
  constexpr std::size_t kLeastActivity = 24;
  drawn_ = Clock::now();
  visible_ = true;
  // One column short, since a line that wraps cannot be erased. The state matters most.
  const std::size_t width = terminal_at(STDERR_FILENO).width.value_or(kUsualWidth) - 1;
  const std::string head = fmt::format("{} {:3.0f}s ", kSpinner[frame_++ % kSpinner.size()],
                                       Seconds(drawn_ - began_).count());
  const std::string tail = status();
  const std::size_t room = width - std::min(width, head.size() + display_width(tail));
  const std::string line = head + shorten(activity_, std::max(room, kLeastActivity)) + tail;
  std::cerr << std::string(kEraseLine) + shorten(line, width);
}

}  // namespace mlrace
